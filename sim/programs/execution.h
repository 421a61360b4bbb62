#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/command_line.h"
#include "sim/capture/capture.h"
#include "sim/process/process.h"
#include "sim/process/scratch_folder.h"
#include "sim/programs/exchange.h"

namespace warpline {

constexpr const char* kProgramFormat = "program";  // for SourceInfo

// What a program did when its kernels ran on the CPU.
struct Execution {
  std::vector<Event> events;
  SourceInfo info;
  CaptureSummary summary;
  ProcessResult ended;
  bool asked_about_gpu = false;
  // Why it stopped before its end. The events are those up to then.
  std::optional<std::string> failure;
  // Its one trace, if that is whole. It lasts as long as `folder`.
  std::optional<std::filesystem::path> whole_trace;
  std::shared_ptr<ScratchFolder> folder;
};

using ProgramRunner = std::function<ProcessResult(const CommandLine&, const Environment&)>;

// Runs a program that was linked with -cudart shared, with `stand_in` in the place of the CUDA runtime.
Execution execute_on_cpu(const CommandLine& program, const std::filesystem::path& stand_in,
                         const ExecutionSettings& settings, const ProgramRunner& run);

}  // namespace warpline
