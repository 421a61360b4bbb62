#pragma once

#include <string>
#include <vector>

#include "sim/programs/programs.h"
#include "tools/warpline/command.h"

// What the commands need to take a CUDA program as their input.
namespace warpline::cli {

std::vector<Option> program_options();  // --compile, --source, --nvcc, --arg

// Spells nvcc's common flags as --nvcc, further sources as --source, and a program's arguments after "--" as --arg.
std::vector<std::string> with_program_options(const Command& command, const std::vector<std::string>& words);

ProgramOptions chosen_program_options(const Arguments& arguments);

}  // namespace warpline::cli
