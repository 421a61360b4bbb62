#pragma once

#include "sim/model/simulator.h"

namespace warpline {

// The same kernel, which reports progress as one thread reads it through, for work other than a simulation.
// `kernel` must outlive it.
KernelPtr reporting_progress(const Kernel& kernel, ProgressCallback callback);

}  // namespace warpline
