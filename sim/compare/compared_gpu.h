#pragma once

#include "sim/compare/counters.h"
#include "sim/config/config.h"

namespace warpline {

// The GPU that made the counters, from what they and the trace know of it. Its notes say what is a guess.
Config config_for_comparison(const Device& traced, const CounterFile& counters);

}  // namespace warpline
