// Sm's choice among its warps, where sm.scheduler or sm.active_warps asks for one.
#include <algorithm>

#include "sim/model/sm/sm.h"

namespace warpline {

std::uint64_t Sm::birth_of(std::uint32_t id) const {
  return places_[warps_[id].place].first_birth + id % plan_->warps_per_block;
}

// In a long run of arithmetic, a warp gets what those of a lower precedence leave of its scheduler.
std::uint64_t Sm::precedence_of(std::uint32_t id) const {
  if (!picker_) return places_[warps_[id].place].block;
  return plan_->keys.scheduler == WarpScheduling::GreedyThenOldest ? birth_of(id) : 0;
}

// Even an idle pipeline waits for the end of the cycle, so that the warps which wake in it compete.
void Sm::offer_to_picker(std::uint32_t id) {
  if (picker_->empty() && !pipeline_.is_stalled())
    sleep(pipeline_sleeper(), can_take_access() ? now_ : pipeline_.free_at());
  picker_->push(id, warps_[id].scheduler, birth_of(id));
}

void Sm::serve_picker() {
  // A greedy warp keeps its scheduler, so its next access does not wait for the instructions of others.
  const bool is_greedy = plan_->keys.scheduler == WarpScheduling::GreedyThenOldest;
  while (!picker_->empty() && can_take_access()) {
    const std::uint32_t id = picker_->pop();
    if (!send_access(id, is_greedy)) {
      sleep_until_ready(id);
    } else if (!limit_ || !limit_->holds_back(birth_of(id))) {
      picker_->push(id, warps_[id].scheduler, birth_of(id));
    }
  }
  if (!picker_->empty() && !pipeline_.is_stalled()) sleep(pipeline_sleeper(), pipeline_.free_at());
}

void Sm::step_aside(std::uint32_t id) {
  if (!limit_) return;
  const std::optional<std::uint32_t> next = limit_->leave(birth_of(id));
  if (!next) return;
  // Unlike a warp in a queue, it has not gone on running.
  warps_[*next].ready = std::max(warps_[*next].ready, now_);
  sleep(*next, now_);
}

}  // namespace warpline
