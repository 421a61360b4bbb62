#pragma once

#include <string>
#include <vector>

#include "sim/pattern/syntax/lexer.h"

namespace warpline::pattern {

// By the file's ending, or else by words that only OpenCL or HIP has. `tokens` are not yet preprocessed.
Dialect dialect_of(const std::string& file, const Tokens& tokens);

// What the dialect's compiler and headers define, each as the text after "#define".
std::vector<std::string> predefined_macros(Dialect dialect, std::uint32_t compute_capability, std::uint32_t warp_size);

// What a report says of how a pasted kernel in the dialect is compiled.
std::string dialect_note(Dialect dialect);

}  // namespace warpline::pattern
