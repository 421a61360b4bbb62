#pragma once

#include <filesystem>
#include <vector>

#include "sim/capture/capture.h"
#include "sim/process/process.h"
#include "tools/warpline/command.h"

namespace warpline::cli {

// --skip, --count, --hooks-only and --no-operators.
std::vector<Option> launch_choice_options();

struct Captured {
  CaptureSummary summary;
  int status = 0;  // the program's; if that is 0, the trace has a kernel
};

// Runs the program after "--" with the launches chosen by --kernel, --skip and --count, and prints the warnings.
Captured capture_program(const Arguments& arguments, const std::filesystem::path& trace, bool output_to_stderr);

void print_capture_warnings(const CaptureSummary& summary);

}  // namespace warpline::cli
