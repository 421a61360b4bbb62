#pragma once

#include <memory>

#include "sim/model/simulator.h"

namespace warpline {

// The same kernel, whose coming blocks and chunks are generated or unpacked on `threads` other threads. It holds one
// more chunk for each warp that is being read. Unlike other kernels, it must be read by one thread only.
std::unique_ptr<Kernel> generated_ahead(const Kernel& kernel, unsigned threads);

// Runs every kernel that is large enough to gain in this way. Replaces RunOptions::run_kernel, so call it first.
void generate_ahead(RunOptions& options, unsigned threads);

}  // namespace warpline
