#include "sim/model/sm/constant_cache.h"

#include <algorithm>
#include <utility>

namespace warpline {

ConstantCache::ConstantCache(const Config& config)
    : keys_(config.constant),
      address_interval_(1 / config.pipes.rates[static_cast<std::size_t>(Pipe::Constant)]),
      sets_(divide_rounding_up(keys_.size, keys_.line_size * kWays)) {}

void ConstantCache::restart() {
  unit_ = {};
  for (auto& set : sets_) set.fill(~std::uint64_t{0});
}

bool ConstantCache::hits(std::uint64_t line) {
  auto& set = sets_[line % sets_.size()];
  const auto way = std::find(set.begin(), set.end() - 1, line);
  const bool is_present = std::exchange(*way, line) == line;
  std::rotate(set.begin(), way, way + 1);
  return is_present;
}

ConstantCache::Outcome ConstantCache::load(LaneMask lanes, const LaneAddresses& addresses, Ticks now) {
  Outcome outcome;
  LaneAddresses served;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto end = served.begin() + outcome.addresses;
    if (std::find(served.begin(), end, addresses[lane]) != end) return;
    served[outcome.addresses++] = addresses[lane];
    outcome.misses += hits(addresses[lane] / keys_.line_size) ? 0 : 1;
  });
  const Ticks start =
      unit_.book(now, ticks(outcome.addresses * address_interval_ + outcome.misses * keys_.miss_interval));
  // The turns of one load are further apart than those of different warps.
  const double alone =
      keys_.latency + (outcome.addresses - 1) * keys_.turn_latency + (outcome.misses > 0 ? keys_.miss_latency : 0);
  outcome.done = std::max(start + ticks(alone), unit_.free_at);
  return outcome;
}

}  // namespace warpline
