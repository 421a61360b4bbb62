#pragma once

#include <cstddef>
#include <string>

#include "sim/model/simulator.h"

namespace warpline {

// For an 80-column terminal. Lists at most `top` instructions and arrays of each kernel.
std::string run_text(const RunResult& result, std::size_t top = 10);

std::string kernel_text(const KernelResult& kernel, std::size_t top = 10);

}  // namespace warpline
