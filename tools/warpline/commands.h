#pragma once

#include <vector>

#include "tools/warpline/command.h"

namespace warpline::cli {

// Each is defined in the file of its name.

// In the order of the program's help.
inline std::vector<Command> all_commands() {
  std::vector<Command> commands;
  return commands;
}

}  // namespace warpline::cli
