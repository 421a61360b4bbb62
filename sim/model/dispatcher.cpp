#include "sim/model/dispatcher.h"

#include <algorithm>

#include "sim/model/first_wave.h"
#include "sim/model/gangs.h"

namespace warpline {

Dispatcher::Dispatcher(const Kernel& kernel, const Config& config, const Occupancy& occupancy, Ticks start)
    : order_(kernel, config.sm, occupancy.blocks_per_sm),
      gang_size_(kernel.launch().cluster.count()),
      places_of_(config.sm.count),
      code_ready_(start + ticks(std::min(config.gpu.code_latency, config.gpu.launch_latency))),
      block_interval_(ticks(config.gpu.block_interval)),
      round_(ticks(config.gpu.dispatch_round) / kCycle),
      start_spread_(static_cast<std::uint32_t>(config.gpu.start_spread)),
      sms_in_step_(config.sm.cluster_unit) {
  if (gang_size_ != 1) {
    const std::vector<std::uint32_t> sms = gang_sms(kernel.launch(), config, occupancy.blocks_per_sm);
    gangs_.resize(std::min<std::uint64_t>(sms.size() / gang_size_, clusters_.emplace(kernel).count()));
    for (const std::uint32_t sm : std::span(sms).first(gangs_.size() * gang_size_)) add_place(sm);
    return;
  }
  const std::uint64_t all = std::uint64_t{config.sm.count} * occupancy.blocks_per_sm;
  const std::uint64_t needed = config.sm.placement == Placement::RoundRobin ? std::min(all, kernel.block_count()) : all;
  for (const std::uint32_t sm : first_wave_sms(config, needed)) add_place(sm);
}

void Dispatcher::add_place(std::uint32_t sm) {
  places_of_[sm].push_back(places_.size());
  places_.push_back({0, sm, static_cast<std::uint32_t>(places_of_[sm].size() - 1)});
}

Ticks Dispatcher::first_instruction(std::uint32_t sm, std::uint64_t cycle) {
  return std::max(code_ready_ + pick(scramble(sm / sms_in_step_ + 1), start_spread_ + 1) * kCycle,
                  starts_.book(cycle * kCycle, block_interval_));
}

void Dispatcher::fill(const Offer& place, std::uint64_t cycle, const Start& start) {
  if (clusters_) return fill_gang(gang_of(place), cycle, start);
  const std::optional<std::uint64_t> block = order_.next(place.sm);
  if (block) start(place.sm, {*block, cycle, first_instruction(place.sm, cycle), place.place, {.cluster = *block}});
}

void Dispatcher::fill_gang(std::uint32_t gang, std::uint64_t cycle, const Start& start) {
  if (!clusters_ || clusters_started_ == clusters_->count()) return;
  Membership member{clusters_started_++, std::span(places_).subspan(std::size_t{gang} * gang_size_, gang_size_)};
  std::array<std::uint64_t, kLargestCluster> blocks{};
  member.present = 0;
  for (std::uint32_t rank = 0; rank < gang_size_; ++rank) {
    const std::optional<std::uint64_t> block = clusters_->block(member.cluster, rank);
    blocks[rank] = block.value_or(0);
    member.present |= block ? 1U << rank : 0;
  }
  gangs_[gang].running = std::popcount(member.present);
  for_each_lane(member.present, [&](unsigned rank) {
    member.rank = rank;
    start(member.gang[rank].sm,
          {blocks[rank], cycle, first_instruction(member.gang[rank].sm, cycle), member.gang[rank].place, member});
  });
}

void Dispatcher::fill_all_places(std::uint64_t cycle, const Start& start) {
  for (std::size_t place = 0; place < places_.size(); place += gang_size_) fill(places_[place], cycle, start);
}

void Dispatcher::offer(const Offer& offer) {
  if (!clusters_) {
    if (order_.has_more(offer.sm)) offers_.push(offer);
    return;
  }
  Gang& gang = gangs_[gang_of(offer)];
  gang.free_at = std::max(gang.free_at, offer.cycle);
  const Offer& first = places_[std::size_t{gang_of(offer)} * gang_size_];
  if (--gang.running == 0 && clusters_started_ < clusters_->count())
    offers_.push({gang.free_at, first.sm, first.place});
}

// Places that are free within one round take blocks in the order of their SMs. An SM takes one block in a round.
// Neighbouring blocks therefore tend to share a cluster, and with it an L2 partition, but not an SM.
void Dispatcher::run_until(std::uint64_t end, const Start& start) {
  for (std::uint64_t cycle = next_round(); cycle < end; cycle = next_round()) {
    in_round_.clear();
    for (; !offers_.empty() && offers_.top().cycle <= cycle; offers_.pop()) in_round_.push_back(offers_.top());
    std::ranges::sort(in_round_, {}, [](const Offer& offer) { return std::pair(offer.sm, offer.place); });
    for (std::size_t turn = 0; turn < in_round_.size(); ++turn) {
      const Offer& place = in_round_[turn];
      if (turn == 0 || in_round_[turn - 1].sm != place.sm) {
        fill(place, cycle, start);
      } else {
        offers_.push({cycle + 1, place.sm, place.place});
      }
    }
  }
}

}  // namespace warpline
