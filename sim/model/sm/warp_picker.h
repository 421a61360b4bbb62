#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/config/config.h"

namespace warpline {

// Takes the place of AccessQueues where schedulers choose among their ready warps. The pipeline takes an access from
// each scheduler in turn.
class WarpPicker {
 public:
  WarpPicker(WarpScheduling rule, std::uint32_t schedulers) : rule_(rule), schedulers_(schedulers) {}

  bool empty() const { return warps_ == 0; }

  // A warp that started earlier has a lower `birth`.
  void push(std::uint32_t warp, std::uint32_t scheduler, std::uint64_t birth) {
    schedulers_[scheduler].ready.push_back({warp, birth});
    ++warps_;
  }

  // Removes the warp whose access goes next.
  std::uint32_t pop() {
    while (schedulers_[turn_].ready.empty()) pass_turn();
    auto& [ready, last] = schedulers_[turn_];
    pass_turn();
    const auto chosen = std::ranges::min_element(
        ready, {}, [this, previous = last](const Candidate& candidate) { return rank_of(candidate, previous); });
    last = *chosen;
    *chosen = ready.back();
    ready.pop_back();
    --warps_;
    return last.warp;
  }

 private:
  struct Candidate {
    std::uint32_t warp = ~std::uint32_t{0};
    std::uint64_t birth = ~std::uint64_t{0};
  };
  struct Pool {
    std::vector<Candidate> ready;
    Candidate last;
  };

  void pass_turn() { turn_ = turn_ + 1 == schedulers_.size() ? 0 : turn_ + 1; }

  // The lowest goes first.
  std::uint64_t rank_of(const Candidate& candidate, const Candidate& last) const {
    // The numbers up to the last one's wrap round, and so follow all the others.
    if (rule_ == WarpScheduling::LooseRoundRobin) return candidate.warp - last.warp - 1U;
    return candidate.birth == last.birth ? 0 : candidate.birth + 1;
  }

  WarpScheduling rule_;
  std::vector<Pool> schedulers_;
  std::uint32_t warps_ = 0;
  std::uint32_t turn_ = 0;
};

}  // namespace warpline
