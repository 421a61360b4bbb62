#pragma once

#include <algorithm>
#include <span>

#include "sim/policy/replacement.h"

namespace warpline {

// Evicts the line that came in first, however often it was used since.
class FirstInFirstOut : public ReplacementPolicy {
 public:
  explicit FirstInFirstOut(const CacheShape& shape)
      : ways_(shape.ways), arrival_(std::size_t{shape.sets} * shape.ways) {}

  void filled(std::uint32_t set, std::uint32_t way) override { arrival_[set * ways_ + way] = ++fills_; }
  void hit(std::uint32_t /*set*/, std::uint32_t /*way*/) override {}

  std::uint32_t victim(std::uint32_t set) override {
    const auto arrivals = std::span(arrival_).subspan(set * ways_, ways_);
    return static_cast<std::uint32_t>(std::ranges::min_element(arrivals) - arrivals.begin());
  }

 private:
  std::size_t ways_;
  std::vector<std::uint64_t> arrival_;
  std::uint64_t fills_ = 0;
};

}  // namespace warpline
