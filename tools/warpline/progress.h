#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "sim/filter/warp_survey.h"
#include "sim/model/simulator.h"
#include "tools/warpline/caller.h"

namespace warpline::cli {

// Shows how far a long run is on a terminal, and anywhere warns once of a kernel that will take very long.
// It ends a run whose caller has asked it to stop.
class ProgressLine {
 public:
  explicit ProgressLine(const Caller& caller);
  // For one of many runs at once: it draws no line, and those that share `warned` warn once between them.
  ProgressLine(const Caller& caller, std::atomic<bool>& warned);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  // Only a pattern can be endless, or be made smaller with -D.
  void set_input(const SourceInfo& input) { is_pattern_ = input.format == "pattern"; }

  // The warning offers --sample for the kernels that this accepts.
  void offer_sampling(std::function<bool(const Kernel&)> can_sample) { can_sample_ = std::move(can_sample); }

  // For RunOptions::progress; valid while this lives.
  ProgressCallback callback() {
    return [this](const Progress& progress) { show(progress); };
  }

  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  void show(const Progress& progress);
  void survey(const Kernel& kernel, Clock::time_point now);
  double share_done(const Progress& progress) const;
  std::optional<std::string> warning(const Progress& progress, double spent, double left) const;

  const Caller& caller_;
  bool on_terminal_;
  bool is_pattern_ = false;
  std::function<bool(const Kernel&)> can_sample_;
  bool shown_ = false;
  std::atomic<bool> own_warned_ = false;
  std::atomic<bool>& warned_ = own_warned_;
  Clock::time_point next_update_;

  // Of the current kernel.
  std::uint64_t records_ = ~std::uint64_t{0};  // so that reading the input is not timed as the first kernel
  Clock::time_point kernel_start_ = Clock::now();
  Clock::time_point next_survey_;
  WarpSurvey survey_ = {.complete = false};
};

}  // namespace warpline::cli
