#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/explain/instruction.h"
#include "sim/explain/trial.h"

namespace warpline {

struct Fix {
  std::string kind;  // docs/explain.md lists them
  std::string title;
  std::string how;
  std::string leaves_out;  // what its trial does not pay for
  std::vector<std::uint32_t> sites;
  Trial after;
  std::vector<std::string> sketch;  // lines of code
  std::string needs;                // what must hold for the result to stay the same

  // The real change saves less than a bound does.
  bool is_bound() const { return !leaves_out.empty(); }
};

// A change that was tried and is not advice.
struct Rejection {
  std::string kind;
  std::string title;
  std::optional<Trial> after;  // none if it does not fit on the GPU
};

struct Advice {
  Trial before;
  std::vector<Fix> fixes;  // best first
  std::vector<Rejection> rejected;
  bool goes_by_traffic = false;  // since the launch is most of the kernel's time
  std::vector<std::string> notes;
  bool is_too_long = false;  // one of its blocks, so that nothing was tried
};

struct AdviceOptions {
  std::function<bool(const Site&)> wanted;  // the instructions to advise on; all if empty
  ProgressCallback progress;
  std::filesystem::path input;              // source files are also looked for beside it
  std::uint64_t work_of_trial = 2'000'000;  // as simulation_work() counts it; about a second
  unsigned jobs = 1;
};

// Roughly what it costs to simulate the kernel.
std::uint64_t simulation_work(const KernelResult& result);

// Tries fixes, each on the kernel alone and with an empty L2.
Advice advise(const Recording& recording, const std::vector<Instruction>& instructions, const Config& config,
              const AdviceOptions& options = {});

}  // namespace warpline
