#pragma once

#include <string>

#include "sim/explain/explanation.h"

namespace warpline {

// Each is HTML: a picture, and the terms that it uses.

// The levels of memory, with bytes on each link and hit rates in each cache.
std::string memory_chart(const KernelResult& kernel);

// Traffic over time, the load on each L2 bank, and loads by latency.
std::string activity_charts(const ExplainedKernel& kernel, const Config& config);

}  // namespace warpline
