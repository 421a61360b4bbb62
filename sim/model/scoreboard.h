#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sim/model/host_prefetch.h"
#include "sim/model/time.h"

namespace warpline {

// When a warp's latest results arrive. Waiting for one means waiting for all before it.
template <std::uint32_t Depth>
class Scoreboard {
 public:
  void clear() {
    count_ = 0;
    latest_ = 0;
  }

  void add(Ticks arrival) {
    latest_ = std::max(latest_, arrival);
    arrivals_[count_++ % Depth] = latest_;
  }

  void preload() const { host_prefetch(&arrivals_[count_ % Depth]); }

  // 1 is the latest; 0 is no wait. One too old to be remembered is taken to arrive with the oldest that is.
  Ticks arrival(std::uint64_t age) const {
    if (age == 0 || age > count_) return 0;
    return age == 1 ? latest_ : arrivals_[(count_ - std::min<std::uint64_t>(age, Depth)) % Depth];
  }

 private:
  Ticks latest_ = 0;
  std::uint64_t count_ = 0;
  std::array<Ticks, Depth> arrivals_;
};

}  // namespace warpline
