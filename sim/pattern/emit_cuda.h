#pragma once

#include <string>
#include <string_view>

#include "sim/pattern/pattern.h"

namespace warpline {

// An empty kernel that a program for a GPU launches first.
constexpr std::string_view kDecoyKernel = "warpline_decoy";

// A whole CUDA program that places and fills the pattern's arrays, then launches its kernels in order under the same
// names. If it `is_for_cpu`, each statement keeps its line of the pattern, and the runtime's stand-in is told the
// arrays' names.
std::string pattern_to_cuda(std::string_view text, const std::string& file, const PatternOptions& = {},
                            bool is_for_cpu = false);

}  // namespace warpline
