#pragma once

#include <vector>

#include "sim/config/config.h"
#include "sim/model/time.h"
#include "sim/stream/record.h"

namespace warpline {

// An SM's cache of constant memory. It serves the distinct addresses of a load one by one. Its misses go to a cache
// that holds all constants, and reach no other level.
class ConstantCache {
 public:
  explicit ConstantCache(const Config& config);

  void restart();

  struct Outcome {
    Ticks done = 0;
    std::uint32_t addresses = 0;
    std::uint32_t misses = 0;
  };
  Outcome load(LaneMask lanes, const LaneAddresses& addresses, Ticks now);

  Ticks busy() const { return unit_.busy; }

 private:
  static constexpr std::size_t kWays = 4;

  bool hits(std::uint64_t line);

  ConstantConfig keys_;
  double address_interval_;
  std::vector<std::array<std::uint64_t, kWays>> sets_;  // lines, from the latest used on
  Resource unit_;
};

}  // namespace warpline
