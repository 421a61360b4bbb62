#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/filter/marks.h"
#include "sim/model/kernel_runner.h"
#include "sim/pattern/pattern.h"

namespace warpline {

struct Sampling {
  std::optional<std::uint64_t> blocks;  // without it, enough for a few seconds
};

// For an input that goes through nvcc.
struct ProgramOptions {
  bool compile = false;  // even if it is a pattern or a pasted kernel
  std::vector<std::string> sources;
  std::vector<std::string> nvcc_flags;
  std::vector<std::string> arguments;

  bool operator==(const ProgramOptions&) const = default;
};

// What a run is. All but `jobs` decides its result.
struct RunRequest {
  std::string input;  // a path, or the name of a text that the caller holds
  Config config;
  std::map<std::string, std::string> defines;  // values for a pattern's constants
  bool salvage = false;                        // take the whole kernels of a damaged trace
  std::optional<std::string> kernel;           // as kernels_matching() takes it
  std::vector<Mark> marks;
  std::optional<Sampling> sampling;
  bool cold = false;  // empty L2 before each kernel
  unsigned jobs = 1;  // threads; with 1, none is started
  ProgramOptions program;
  std::optional<std::string> range;  // as launches_matching() takes it
  bool follows_flows = false;        // fills in KernelResult::inflows
  DataByName data;                   // for a pattern's arrays

  // For compiling the input, if it is a pattern.
  PatternOptions pattern_options() const;
};

// Where a caller joins in.
struct RunHooks {
  ProgressCallback progress;
  // Gets each kernel, or each part of its sample, in place of Simulator::run.
  KernelRunner in_place_of_model;
  // Adds observers, a Recorder or an Analyzer. It is called last, so what it wraps round RunOptions::run_kernel gets
  // whole kernels and their final results.
  std::function<void(RunOptions&)> add_watchers;
};

// `source` is the request's input, opened with its defines and for its GPU.
RunResult run_request(const RunRequest& request, std::unique_ptr<Source> source, const RunHooks& hooks = {});

}  // namespace warpline
