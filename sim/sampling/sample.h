#pragma once

#include <cstdint>
#include <optional>

#include "sim/model/simulator.h"
#include "sim/sampling/short_loops.h"

namespace warpline {

// Which of a kernel's blocks stand for all. Every count is a whole number of waves: of the blocks that the GPU holds.
struct SamplePlan {
  std::uint64_t wave = 0;
  std::uint64_t warm_up = 0;  // the first blocks: they fill L2, and count once. A run of no set size may add more
  std::uint64_t windows = 0;  // runs of neighbouring blocks, spread over the rest and scaled up to it
  std::uint64_t window = 0;   // blocks in each
  LoopCut loops;

  std::uint64_t blocks() const { return warm_up + windows * window; }
  bool samples() const { return windows > 0 || loops.shortens(); }
};

// About `blocks` whole blocks, or without it enough for a few seconds, with long loops cut short. It has no windows if
// every block is to run.
SamplePlan plan_sample(const Kernel& kernel, const Config& config, std::optional<std::uint64_t> blocks = {});

// Makes the run estimate each large kernel from a sample, and say so in its notes. Observers would see only the
// sample, as several kernels whose blocks are numbered anew.
void sample_kernels(RunOptions& options, const Config& config, std::optional<std::uint64_t> blocks = {});

}  // namespace warpline
