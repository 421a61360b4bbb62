#pragma once

#include <chrono>

#include "sim/model/simulator.h"

namespace warpline::cli {

// Shows how far a long run is on a terminal, and anywhere warns once of a kernel that will take very long.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  // For RunOptions::progress; valid while this lives.
  ProgressCallback callback() {
    return [this](const Progress& progress) { show(progress); };
  }

  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  void show(const Progress& progress);

  bool on_terminal_;
  bool shown_ = false;
  bool warned_ = false;
  std::uint64_t records_ = ~std::uint64_t{0};  // so that reading the input is not timed as the first kernel
  Clock::time_point kernel_start_ = Clock::now();
  Clock::time_point next_update_;
};

}  // namespace warpline::cli
