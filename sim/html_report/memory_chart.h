#pragma once

#include <string>

#include "sim/html_report/svg.h"
#include "sim/model/result.h"

namespace warpline {

constexpr const char* kMemoryChartDescription = "Bytes and hit rates at each level of memory";

// The levels of memory, with bytes on each link and hit rates in each cache.
svg::Drawing draw_memory(const KernelResult& kernel, double width);

// That drawing and the terms that it uses, as HTML.
std::string memory_chart(const KernelResult& kernel);

}  // namespace warpline
