#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "sim/model/simulator.h"

namespace warpline {

// For an 80-column terminal. Lists at most `top` instructions and arrays of each kernel.
// `addition` gives more text for a launch.
std::string run_text(const RunResult& result, std::size_t top = 10,
                     const std::function<std::string(std::size_t launch)>& addition = {});

std::string kernel_text(const KernelResult& kernel, std::size_t top = 10);

}  // namespace warpline
