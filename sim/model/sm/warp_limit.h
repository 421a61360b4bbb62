#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace warpline {

// Static warp limiting (Rogers et al., MICRO 2012): only an SM's oldest warps may issue. One that waits for other
// warps does not count meanwhile, so those can always reach it. Warps are known by their births, the oldest's lowest.
class WarpLimit {
 public:
  explicit WarpLimit(std::uint32_t most) : most_(most) {}

  // The warp has started, or its wait for others has ended.
  void enter(std::uint32_t warp, std::uint64_t birth) { runnable_.insert(place_of(birth), {birth, warp}); }

  // It has ended, or waits for others. Returns the warp that was held back and may now go on, if there is one.
  std::optional<std::uint32_t> leave(std::uint64_t birth) {
    runnable_.erase(place_of(birth));
    if (runnable_.size() < most_ || !std::exchange(runnable_[most_ - 1].is_held, false)) return std::nullopt;
    return runnable_[most_ - 1].warp;
  }

  // Returns whether the warp must wait until leave() names it.
  bool holds_back(std::uint64_t birth) {
    if (runnable_.size() <= most_ || birth < runnable_[most_].birth) return false;
    place_of(birth)->is_held = true;
    return true;
  }

 private:
  struct Runnable {
    std::uint64_t birth;
    std::uint32_t warp;
    bool is_held = false;
  };

  std::vector<Runnable>::iterator place_of(std::uint64_t birth) {
    return std::ranges::lower_bound(runnable_, birth, {}, &Runnable::birth);
  }

  std::size_t most_;
  std::vector<Runnable> runnable_;  // the oldest first
};

}  // namespace warpline
