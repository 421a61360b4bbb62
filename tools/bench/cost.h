#pragma once

#include "sim/base/units.h"
#include "sim/process/process.h"

namespace warpline::bench {

struct Cost {
  double cpu = 0;  // seconds, user and system, of all threads
  double wall = 0;
  Bytes memory = 0;  // the peak resident size

  // Times add up, and the higher peak stays.
  Cost& operator+=(const Cost& other);
};

// Runs a program from start to exit, and discards its standard output. Throws if it fails.
// Linux starts a child's peak memory at its parent's, so call this only while this process has been small.
Cost cost_of(CommandLine command);

double thread_cpu_seconds();

}  // namespace warpline::bench
