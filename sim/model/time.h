#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace warpline {

// Time since the simulation's start, in fractions of an SM cycle, because most units are not clocked with the SMs.
using Ticks = std::uint64_t;
constexpr Ticks kCycle = 1024;

inline Ticks ticks(double cycles) { return static_cast<Ticks>(std::llround(std::max(cycles, 0.0) * kCycle)); }
constexpr double cycles(Ticks time) { return static_cast<double>(time) / kCycle; }

inline double share_of_time(Ticks busy, Ticks all) { return std::min(1.0, cycles(busy) / std::max(1.0, cycles(all))); }

// A port, bank or channel: it serves in order of arrival, and never idles while a request waits.
struct Resource {
  Ticks free_at = 0;
  Ticks busy = 0;

  // Returns when the service starts. `now` never goes back.
  Ticks book(Ticks now, Ticks cost) {
    const Ticks start = std::max(now, free_at);
    free_at = start + cost;
    busy += cost;
    return start;
  }
};

}  // namespace warpline
