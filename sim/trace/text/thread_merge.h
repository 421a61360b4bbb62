#pragma once

#include "sim/trace/store/kernel_builder.h"

namespace warpline {

// Makes warps of `launch` from a kernel whose "warps" are single threads. At each step the threads whose next access
// has the lowest pc go together, as divergent lanes meet again on a GPU; those at a barrier wait for the rest.
KernelPtr merge_threads(const Kernel& threads, Launch launch, FrameStore& store);

}  // namespace warpline
