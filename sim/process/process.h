#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "sim/base/command_line.h"

namespace warpline {

// Variables to add to this process's own.
using Environment = std::map<std::string, std::string>;

// Names the library that NVTX hands a program's ranges to.
constexpr const char* kNvtxVariable = "NVTX_INJECTION64_PATH";

struct ProcessResult {
  int status = 0;  // as a shell gives it: 128 + n after signal n
  int signal = 0;
  bool got_our_kill = false;  // a SIGTERM that was sent to us, and passed on
  std::string output;         // standard output and error together, if they were collected
};

// A request to stop kills the program.
ProcessResult run_and_collect(const CommandLine& command, const Environment& environment = {},
                              const std::stop_token& stop = {});

// Runs the user's program on our terminal. Ctrl-C ends the program but not us, so we can keep what it had done.
ProcessResult run_in_foreground(const CommandLine& command, const Environment& environment, bool output_to_stderr);

// The file that this process runs, found without /proc, which a bare chroot lacks. Ask before changing folder.
std::filesystem::path this_program();

// Looks on the PATH, then in $CUDA_HOME, $CUDA_PATH and /usr/local/cuda.
std::optional<std::string> find_cuda_tool(const std::string& name);

}  // namespace warpline
