#pragma once

#include <string>
#include <string_view>

#include "sim/pattern/pattern.h"

namespace warpline {

// A whole CUDA program that places and fills the pattern's arrays, then launches its kernels in order under the same
// names.
std::string pattern_to_cuda(std::string_view text, const std::string& file, const PatternOptions& = {});

}  // namespace warpline
