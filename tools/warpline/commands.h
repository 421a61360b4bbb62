#pragma once

#include <vector>

#include "tools/warpline/command.h"

namespace warpline::cli {

// Each is defined in the file of its name.
Command run_command();
Command explain_command();
Command lesson_command();
Command check_command();
Command sweep_command();
Command diff_command();
Command convert_command();
Command info_command();
Command capture_command();
Command compare_command();
Command config_command();

// In the order of the program's help.
inline std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(run_command());
  commands.push_back(explain_command());
  commands.push_back(lesson_command());
  commands.push_back(check_command());
  commands.push_back(sweep_command());
  commands.push_back(diff_command());
  commands.push_back(convert_command());
  commands.push_back(info_command());
  commands.push_back(capture_command());
  commands.push_back(compare_command());
  commands.push_back(config_command());
  return commands;
}

}  // namespace warpline::cli
