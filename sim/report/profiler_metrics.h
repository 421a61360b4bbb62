#pragma once

#include <map>
#include <string>

#include "sim/config/config.h"
#include "sim/model/result.h"

namespace warpline {

// Predictions under a profiler's own names, in its base units (bytes, nanoseconds, percent).
using Metrics = std::map<std::string, double>;

Metrics ncu_metrics(const KernelResult& kernel);
Metrics nvprof_metrics(const KernelResult& kernel, const Config& config);

}  // namespace warpline
