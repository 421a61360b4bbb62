#pragma once

#include "sim/model/simulator.h"

namespace warpline {

using KernelRunner = decltype(RunOptions::run_kernel);

// How these options run a kernel so far. Sampling, recording and the analyses each replace it with one that calls it.
inline KernelRunner kernel_runner_of(const RunOptions& options) {
  if (options.run_kernel) return options.run_kernel;
  return [](Simulator& simulator, const KernelPtr& kernel) { return simulator.run(*kernel); };
}

}  // namespace warpline
