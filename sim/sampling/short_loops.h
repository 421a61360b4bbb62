#pragma once

#include <cstdint>
#include <functional>

#include "sim/filter/warp_survey.h"
#include "sim/model/result.h"
#include "sim/sampling/loop_parts.h"

namespace warpline {

struct LoopCut {
  std::uint64_t one_in = 1;  // the share of a long loop that is simulated
  HeadRuns head_runs;

  bool shortens() const { return one_in > 1; }
};

// Cuts the loops of `blocks` blocks so that their heads are about `work`, unless that would gain little.
LoopCut plan_loop_cut(const WarpSurvey& survey, const Launch& launch, std::uint64_t blocks, std::uint64_t work);

using PartRunner = std::function<KernelResult(const KernelPtr&)>;

// Simulates the heads of the loops, which count once, and then their bodies, which are scaled up to the rest.
KernelResult run_with_short_loops(const Kernel& kernel, const LoopCut& cut, std::uint64_t launch_cycles,
                                  const PartRunner& run);

}  // namespace warpline
