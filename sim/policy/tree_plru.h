#pragma once

#include "sim/policy/replacement.h"

namespace warpline {

// A binary tree over the ways, each node pointing away from the half used last. Halves may be uneven, so any way
// count works. A node is stored at the first way of its upper half.
class TreePseudoLru : public ReplacementPolicy {
 public:
  explicit TreePseudoLru(const CacheShape& shape)
      : ways_(shape.ways), upper_is_older_(std::size_t{shape.sets} * shape.ways) {}

  void filled(std::uint32_t set, std::uint32_t way) override { hit(set, way); }

  void hit(std::uint32_t set, std::uint32_t way) override {
    descend(set, [way](std::uint8_t& upper_is_older, std::uint32_t middle) {
      upper_is_older = way < middle ? 1 : 0;
      return way >= middle;
    });
  }

  std::uint32_t victim(std::uint32_t set) override {
    return descend(set, [](std::uint8_t upper_is_older, std::uint32_t /*middle*/) { return upper_is_older != 0; });
  }

 private:
  template <typename TakesUpper>
  std::uint32_t descend(std::uint32_t set, TakesUpper takes_upper) {
    std::uint32_t low = 0;
    for (std::uint32_t high = ways_; high - low > 1;) {
      const std::uint32_t middle = (low + high) / 2;
      (takes_upper(upper_is_older_[std::size_t{set} * ways_ + middle], middle) ? low : high) = middle;
    }
    return low;
  }

  std::uint32_t ways_;
  std::vector<std::uint8_t> upper_is_older_;
};

}  // namespace warpline
