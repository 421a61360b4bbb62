#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/filter/wrapped_kernel.h"

// A stream shows no loops, only instructions that a warp runs many times. A loop is therefore cut by counting each
// instruction's runs, which serves patterns and traces, nested loops and loops in a row alike.
namespace warpline {

// By site: the runs that each warp keeps for the head. 0 for an instruction that is in no long loop.
using HeadRuns = std::vector<std::uint64_t>;

// The body follows the head, and is this many times as long.
constexpr std::uint64_t kHeadsInBody = 3;

// The first runs of every long loop, and all that lies outside them. It reads past the rest, and counts it.
class LoopHeads : public WrappedKernel {
 public:
  LoopHeads(const Kernel& kernel, const HeadRuns& head_runs);

  std::unique_ptr<BlockCursor> cursor() const override;

  // Summed over the warps that have been read to their ends.
  std::uint64_t runs_after_head(std::size_t site) const { return after_head_[site]; }
  std::uint64_t runs_in_body(std::size_t site) const { return in_body_[site]; }

 private:
  class Cursor;

  const HeadRuns& head_runs_;
  // Other threads may read ahead, and a progress line reads some warps a second time.
  mutable std::vector<std::atomic<bool>> is_counted_;  // by block and warp
  mutable std::vector<std::atomic<std::uint64_t>> after_head_;
  mutable std::vector<std::atomic<std::uint64_t>> in_body_;
};

// The runs that follow the heads, and nothing else.
class LoopBodies : public WrappedKernel {
 public:
  LoopBodies(const Kernel& kernel, const HeadRuns& head_runs)
      : WrappedKernel(kernel), head_runs_(head_runs), launch_(kernel.launch()) {
    launch_.code_size = 0;  // the heads have fetched it
  }

  const Launch& launch() const override { return launch_; }
  std::unique_ptr<BlockCursor> cursor() const override;

 private:
  const HeadRuns& head_runs_;
  Launch launch_;
};

}  // namespace warpline
