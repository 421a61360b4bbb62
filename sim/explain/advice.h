#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/explain/instruction.h"

namespace warpline {

// What one simulation of a kernel cost.
struct Trial {
  double seconds = 0;
  Counters counters;
  std::uint64_t busiest_l2_bank = 0;  // its sectors
};

struct Fix {
  std::string kind;  // align, pad, split, swap, widen, bypass, read_only, stage, group, combine, or together
  std::string title;
  std::string how;
  std::string leaves_out;  // what its trial does not pay for
  std::vector<std::uint32_t> sites;
  Trial after;

  // The real change saves less than a bound does.
  bool is_bound() const { return !leaves_out.empty(); }
};

struct Advice {
  Trial before;
  std::vector<Fix> fixes;    // best first
  std::size_t rejected = 0;  // changes that were tried, and saved too little
  std::vector<std::string> notes;
};

// Tries fixes for the instructions whose site `wanted` accepts, each on the kernel alone and with an empty L2.
Advice advise(const Recording& recording, const std::vector<Instruction>& instructions, const Config& config,
              const std::function<bool(const Site&)>& wanted = {}, const ProgressCallback& progress = {});

// A header, then a row for the time and each kind of traffic that the fix changes: name, before, after, change.
std::vector<std::vector<std::string>> before_and_after(const Advice& advice, const Fix& fix);

// The sentence to print where there are no fixes.
std::string why_no_advice(const Advice& advice);

}  // namespace warpline
