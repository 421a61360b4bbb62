#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/policy/cache_access.h"

namespace warpline {

// The two bits a line that all RRIP policies keep: how far off its next use is thought to be. The policies differ only
// in what they guess for a new line.
class RripIntervals {
 public:
  static constexpr std::uint8_t kNear = 0;
  static constexpr std::uint8_t kLong = 2;
  static constexpr std::uint8_t kDistant = 3;

  explicit RripIntervals(const CacheShape& shape)
      : ways_(shape.ways), intervals_(std::size_t{shape.sets} * shape.ways) {}

  void predict(std::uint32_t set, std::uint32_t way, std::uint8_t interval) {
    intervals_[set * ways_ + way] = interval;
  }

  // Ages the set until a line is distant, and returns the first such.
  std::uint32_t victim(std::uint32_t set) {
    const auto intervals = std::span(intervals_).subspan(set * ways_, ways_);
    const auto longest = std::ranges::max_element(intervals);
    const int ageing = kDistant - *longest;
    for (std::uint8_t& interval : intervals) interval += ageing;
    return static_cast<std::uint32_t>(longest - intervals.begin());
  }

 private:
  std::size_t ways_;
  std::vector<std::uint8_t> intervals_;
};

}  // namespace warpline
