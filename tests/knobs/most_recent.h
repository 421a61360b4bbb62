#pragma once

#include "sim/policy/replacement.h"

namespace warpline {

// Evicts the line used last, which keeps most of a loop that is too large.
class MostRecentlyUsed : public ReplacementPolicy {
 public:
  explicit MostRecentlyUsed(const CacheShape& shape) : latest_(shape.sets) {}

  void filled(std::uint32_t set, std::uint32_t way) override { latest_[set] = way; }
  void hit(std::uint32_t set, std::uint32_t way) override { latest_[set] = way; }
  std::uint32_t victim(std::uint32_t set) override { return latest_[set]; }

 private:
  std::vector<std::uint32_t> latest_;
};

}  // namespace warpline
