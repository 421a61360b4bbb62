#pragma once

#include <algorithm>
#include <span>

#include "sim/policy/replacement.h"

namespace warpline {

// Static re-reference interval prediction (Jaleel et al., ISCA 2010) with two bits a line. A line must be hit once to
// outlast newcomers, so a scan does not flush the lines in use.
class StaticRrip : public ReplacementPolicy {
 public:
  explicit StaticRrip(const CacheShape& shape) : ways_(shape.ways), interval_(std::size_t{shape.sets} * shape.ways) {}

  void filled(std::uint32_t set, std::uint32_t way) override { interval_[set * ways_ + way] = kDistant - 1; }
  void hit(std::uint32_t set, std::uint32_t way) override { interval_[set * ways_ + way] = 0; }

  std::uint32_t victim(std::uint32_t set) override {
    const auto intervals = std::span(interval_).subspan(set * ways_, ways_);
    const auto longest = std::ranges::max_element(intervals);
    const int ageing = kDistant - *longest;
    for (std::uint8_t& interval : intervals) interval += ageing;
    return static_cast<std::uint32_t>(longest - intervals.begin());
  }

 private:
  static constexpr std::uint8_t kDistant = 3;

  std::size_t ways_;
  std::vector<std::uint8_t> interval_;
};

}  // namespace warpline
