#pragma once

#include <string>
#include <vector>

namespace warpline {

// A program and its arguments. No shell sees them.
using CommandLine = std::vector<std::string>;

// For showing a command that the user can paste.
std::string shell_line(const CommandLine& command);

}  // namespace warpline
