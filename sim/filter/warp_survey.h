#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "sim/stream/kernel.h"

namespace warpline {

// The size of a kernel's average block, judged from a few warps picked across its grid.
struct WarpSurvey {
  double records_of_block = 0;
  double work_of_block = 0;              // roughly its sectors, and so the cost of simulating it
  bool complete = true;                  // if not, some of those warps go on, and the figures are too low
  std::vector<std::uint64_t> most_runs;  // by site: how often one of those warps runs it, at most
};

// Reads the warps in turn while `go_on`, given the records read so far, allows. A warp's fault only ends that warp.
WarpSurvey survey_warps(const Kernel& kernel, const std::function<bool(std::uint64_t)>& go_on);

}  // namespace warpline
