#pragma once

#include "sim/base/hash.h"
#include "sim/policy/replacement.h"

namespace warpline {

// Evicts any line. The same seed makes the same choices.
class SeededRandom : public ReplacementPolicy {
 public:
  explicit SeededRandom(const CacheShape& shape) : ways_(shape.ways), draws_(scramble(shape.seed)) {}

  void filled(std::uint32_t /*set*/, std::uint32_t /*way*/) override {}
  void hit(std::uint32_t /*set*/, std::uint32_t /*way*/) override {}
  std::uint32_t victim(std::uint32_t /*set*/) override { return pick(scramble(++draws_), ways_); }

 private:
  std::uint32_t ways_;
  std::uint64_t draws_;
};

}  // namespace warpline
