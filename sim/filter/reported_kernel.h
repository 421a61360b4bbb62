#pragma once

#include "sim/model/simulator.h"

namespace warpline {

// The same source, whose kernels report progress as one thread reads them through, for work other than a simulation.
std::unique_ptr<Source> reporting_progress(std::unique_ptr<Source> source, ProgressCallback callback);

}  // namespace warpline
