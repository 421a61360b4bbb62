#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/config/config.h"
#include "sim/stream/kernel.h"

namespace warpline {

// Decides which block an SM with room gets next. Blocks are handed out in runs: single blocks, neighbours or tiles.
class BlockOrder {
 public:
  BlockOrder(const Kernel& kernel, const SmConfig& sm, std::uint32_t resident_blocks);

  std::optional<std::uint64_t> next(std::uint32_t sm);

  bool has_more(std::uint32_t sm) const {
    return current_[sm].taken < run_width_ * run_height_ || next_run_ < runs_across_ * runs_down_ * layers_;
  }

 private:
  struct Run {
    std::uint64_t number = 0;
    std::uint32_t taken = 0;
  };

  std::optional<std::uint64_t> block_of(const Run& run) const;

  // The blocks form rows, and a run is a rectangle within one layer of them.
  std::uint64_t columns_;
  std::uint64_t rows_ = 1;
  std::uint64_t layers_ = 1;
  std::uint32_t run_width_ = 1;
  std::uint32_t run_height_ = 1;
  std::uint64_t runs_across_;
  std::uint64_t runs_down_;
  std::uint64_t next_run_ = 0;
  std::vector<Run> current_;
};

}  // namespace warpline
