#pragma once

#include <string>
#include <vector>

#include "tools/warpline/command.h"

namespace warpline::cli {

// Both are made from the commands' declarations, and installed with the program.
std::string man_page(const std::vector<Command>& commands);
std::string bash_completion(const std::vector<Command>& commands);

}  // namespace warpline::cli
