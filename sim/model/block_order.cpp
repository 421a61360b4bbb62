#include "sim/model/block_order.h"

#include <algorithm>
#include <cmath>

namespace warpline {

BlockOrder::BlockOrder(const Kernel& kernel, const SmConfig& sm, std::uint32_t resident_blocks)
    : columns_(kernel.block_count()) {
  const Dim3 grid = kernel.launch().grid;
  // A small grid is still spread over all SMs.
  const auto fair_share = std::clamp<std::uint64_t>(divide_rounding_up(columns_, sm.count), 1, resident_blocks);
  if (sm.placement != Placement::RoundRobin) {
    run_width_ = sm.placement_run != 0 ? sm.placement_run : static_cast<std::uint32_t>(fair_share);
  }
  if (sm.placement == Placement::Tiled && kernel.block_count() == grid.count()) {
    columns_ = grid.x;
    rows_ = grid.y;
    layers_ = grid.z;
    run_height_ = std::clamp(static_cast<std::uint32_t>(std::sqrt(run_width_)), 1U, std::max(grid.y, 1U));
    run_width_ /= run_height_;
  }
  runs_across_ = divide_rounding_up(columns_, run_width_);
  runs_down_ = divide_rounding_up(rows_, run_height_);
  current_.assign(sm.count, {0, run_width_ * run_height_});
}

std::optional<std::uint64_t> BlockOrder::block_of(const Run& run) const {
  const std::uint64_t band = run.number / runs_across_;
  const std::uint64_t column = run.number % runs_across_ * run_width_ + run.taken % run_width_;
  const std::uint64_t row = band % runs_down_ * run_height_ + run.taken / run_width_;
  if (column >= columns_ || row >= rows_) return std::nullopt;
  return (band / runs_down_ * rows_ + row) * columns_ + column;
}

std::optional<std::uint64_t> BlockOrder::next(std::uint32_t sm) {
  for (Run& run = current_[sm];;) {
    if (run.taken == run_width_ * run_height_) {
      if (next_run_ == runs_across_ * runs_down_ * layers_) return std::nullopt;
      run = {next_run_++, 0};
    }
    const auto block = block_of(run);
    ++run.taken;
    if (block) return block;
  }
}

}  // namespace warpline
