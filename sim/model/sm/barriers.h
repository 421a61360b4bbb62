#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace warpline {

// The barriers of one block. A warp that has ended counts as arrived at all of them.
class Barriers {
 public:
  void start(std::uint32_t warps) {
    running_ = all_ = warps;
    waiting_ = 0;
    for (Barrier& barrier : barriers_) {
      barrier.arrived = 0;
      barrier.passers.clear();
    }
  }

  std::uint32_t running() const { return running_; }

  // `expected` is in warps; 0 is the whole block. Warps that may go on are added to `released`.
  void arrive(std::uint32_t warp, std::uint64_t id, std::uint32_t expected, bool waits,
              std::vector<std::uint32_t>& released) {
    auto barrier = std::ranges::find_if(barriers_, [id](const Barrier& b) { return b.arrived > 0 && b.id == id; });
    if (barrier == barriers_.end()) barrier = std::ranges::find(barriers_, 0U, &Barrier::arrived);
    if (barrier == barriers_.end() && barriers_.size() == kMostOpen) barrier = barriers_.begin();
    if (barrier == barriers_.end()) barrier = barriers_.emplace(barriers_.end());
    barrier->id = id;
    barrier->expected = expected == 0 ? all_ : std::min(expected, all_);
    ++barrier->arrived;
    if (waits) {
      barrier->waiters.push_back(warp);
      ++waiting_;
    } else {
      barrier->passers.push_back(warp);
    }
    release_if_complete(*barrier, released);
    break_deadlock(released);
  }

  void leave(std::uint32_t warp, std::vector<std::uint32_t>& released) {
    --running_;
    for (Barrier& barrier : barriers_) {
      std::erase(barrier.passers, warp);
      release_if_complete(barrier, released);
    }
    break_deadlock(released);
  }

  // Barriers that were opened by force because every running warp was waiting.
  std::uint64_t deadlocks() const { return deadlocks_; }

 private:
  static constexpr std::size_t kMostOpen = 256;

  struct Barrier {
    std::uint64_t id = 0;
    std::uint32_t expected = 0;
    std::uint32_t arrived = 0;
    std::vector<std::uint32_t> waiters;
    std::vector<std::uint32_t> passers;  // arrived without waiting, and still run
  };

  void release(Barrier& barrier, std::vector<std::uint32_t>& released) {
    released.insert(released.end(), barrier.waiters.begin(), barrier.waiters.end());
    waiting_ -= barrier.waiters.size();
    barrier.waiters.clear();
    barrier.passers.clear();
    barrier.arrived = 0;
  }

  // A barrier among some of the warps is not helped by the end of others, unless too few are left.
  void release_if_complete(Barrier& barrier, std::vector<std::uint32_t>& released) {
    const bool nobody_is_missing = barrier.waiters.size() + barrier.passers.size() >= running_;
    if (barrier.arrived >= barrier.expected || nobody_is_missing) release(barrier, released);
  }

  void break_deadlock(std::vector<std::uint32_t>& released) {
    if (waiting_ == 0 || waiting_ < running_) return;
    // With warps gone, those that a barrier still lacks may be among them.
    if (running_ == all_) ++deadlocks_;
    for (Barrier& barrier : barriers_) release(barrier, released);
  }

  std::vector<Barrier> barriers_;
  std::uint32_t all_ = 0;
  std::uint32_t running_ = 0;
  std::size_t waiting_ = 0;
  std::uint64_t deadlocks_ = 0;
};

}  // namespace warpline
