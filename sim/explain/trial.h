#pragma once

#include <cstdint>

#include "sim/model/counters.h"

namespace warpline {

// What one simulation of a kernel cost.
struct Trial {
  double seconds = 0;
  Counters counters;
  std::uint64_t busiest_l2_bank = 0;  // its sectors
};

// A smaller saving means nothing. Moving an array alone changes the time a little, as its lines hash anew.
constexpr double kNoise = 0.03;

// Savings are shares of what was there before, and negative for a loss.
double share_saved(double before, double after);
double time_saved(const Trial& before, const Trial& after);
double traffic_saved(const Trial& before, const Trial& after);  // at L1 and in shared memory

// Whether the busiest bank's share of L2's traffic has halved.
bool spreads_l2_load(const Trial& before, const Trial& after);

}  // namespace warpline
