#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sim/base/units.h"

namespace warpline {

constexpr Bytes kLargestSourceFile = 16 * kMiB;

// Whether a file is C++ that defines main, and has no launch outside its functions as a pasted kernel does.
bool looks_like_program(const std::string& path);

// A whole program from CUDA whose launches stand outside any function, with its lines still the file's. Its constants
// take the values in `defines`; those that it does not define stay there, for the compiler. Empty if it has no launch.
std::string program_from_pasted(std::string_view text, const std::string& file,
                                std::map<std::string, std::string>& defines);

}  // namespace warpline
