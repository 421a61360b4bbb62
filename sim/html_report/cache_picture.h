#pragma once

#include <string_view>

#include "sim/explain/walk.h"
#include "sim/html_report/svg.h"

namespace warpline {

// The classes that it adds to svg::kStyle.
extern const std::string_view kCacheStyle;

// A warp's lines in L1 after one of its requests, each as a row of sectors.
svg::Drawing draw_cache(const Step& step, const KernelResult& kernel, const Config& config, double width);

}  // namespace warpline
