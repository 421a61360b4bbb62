#include "sim/model/dispatcher.h"

#include <algorithm>

namespace warpline {

Dispatcher::Dispatcher(const Kernel& kernel, const Config& config, const Occupancy& occupancy, Ticks start)
    : order_(kernel, config.sm, occupancy.blocks_per_sm),
      places_of_(config.sm.count),
      code_ready_(start + ticks(std::min(config.gpu.code_latency, config.gpu.launch_latency))),
      block_interval_(ticks(config.gpu.block_interval)),
      round_(ticks(config.gpu.dispatch_round) / kCycle) {
  const std::uint64_t sms = config.sm.count;
  const std::uint64_t all = sms * occupancy.blocks_per_sm;
  const std::uint64_t needed = config.sm.placement == Placement::RoundRobin ? std::min(all, kernel.block_count()) : all;
  // A grid with fewer blocks than SMs is spread over all clusters. Each further wave starts at some other SM.
  const std::uint64_t across = std::min(needed, sms);
  for (std::uint32_t place = 0; place < needed; ++place) {
    const auto sm = static_cast<std::uint32_t>(
        (place % across * sms / across + pick(scramble(place / across), config.sm.count)) % sms);
    places_.push_back({0, sm, static_cast<std::uint32_t>(places_of_[sm].size())});
    places_of_[sm].push_back(place);
  }
}

void Dispatcher::fill(const Offer& place, std::uint64_t cycle, const Start& start) {
  const std::optional<std::uint64_t> block = order_.next(place.sm);
  if (block)
    start(place.sm, {*block, cycle, std::max(code_ready_, starts_.book(cycle * kCycle, block_interval_)), place.place});
}

void Dispatcher::fill_all_places(std::uint64_t cycle, const Start& start) {
  for (const Offer& place : places_) fill(place, cycle, start);
}

void Dispatcher::offer(const Offer& offer) {
  if (order_.has_more(offer.sm)) offers_.push(offer);
}

// Places that are free within one round take blocks in the order of their SMs. Neighbouring blocks therefore tend to
// share a cluster, and with it an L2 partition.
void Dispatcher::run_until(std::uint64_t end, const Start& start) {
  for (std::uint64_t cycle = next_round(); cycle < end; cycle = next_round()) {
    in_round_.clear();
    for (; !offers_.empty() && offers_.top().cycle <= cycle; offers_.pop()) in_round_.push_back(offers_.top());
    std::ranges::sort(in_round_, {}, [](const Offer& offer) { return std::pair(offer.sm, offer.place); });
    for (const Offer& place : in_round_) fill(place, cycle, start);
  }
}

}  // namespace warpline
