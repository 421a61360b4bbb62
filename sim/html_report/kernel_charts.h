#pragma once

#include <string>

#include "sim/explain/explanation.h"

namespace warpline {

// Traffic over time, the load on each L2 bank, and loads by latency, with the terms that they use, as HTML.
std::string activity_charts(const ExplainedKernel& kernel, const Config& config);

}  // namespace warpline
