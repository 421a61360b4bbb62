#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <queue>
#include <tuple>
#include <vector>

namespace warpline {

// Wakes numbered sleepers in order of cycle, and within a cycle in the order they were added. Each sleeps at most once
// at a time. Near cycles are slots of a ring; the rare far ones wait in a heap.
class TimingWheel {
 public:
  static constexpr std::uint32_t kNobody = ~std::uint32_t{0};

  TimingWheel(std::size_t sleepers, std::uint64_t cycle) : next_(sleepers), cycle_(cycle) { slots_.fill({}); }

  std::uint64_t cycle() const { return cycle_; }

  // A cycle in the past means this one.
  void add(std::uint32_t sleeper, std::uint64_t cycle) {
    if (cycle >= cycle_ + kSlots) return far_.emplace(cycle, additions_++, sleeper);
    const std::size_t index = std::max(cycle, cycle_) % kSlots;
    Slot& slot = slots_[index];
    (slot.first == kNobody ? slot.first : next_[slot.last]) = sleeper;
    slot.last = sleeper;
    next_[sleeper] = kNobody;
    occupied_[index / 64] |= std::uint64_t{1} << (index % 64);
    ++near_;
  }

  // Moves time on to the next sleeper, and returns it; kNobody if none is left.
  std::uint32_t pop() {
    if (!more_in_cycle() && !advance()) return kNobody;
    Slot& slot = slots_[cycle_ % kSlots];
    const std::uint32_t sleeper = slot.first;
    slot.first = next_[sleeper];
    --near_;
    return sleeper;
  }

  bool more_in_cycle() const { return slots_[cycle_ % kSlots].first != kNobody; }

  // Visits those who will wake in a near cycle, as far as they are known.
  template <typename Visit>
  void for_each_due(std::uint64_t cycle, Visit visit) const {
    for (std::uint32_t sleeper = slots_[cycle % kSlots].first; sleeper != kNobody; sleeper = next_[sleeper]) {
      visit(sleeper);
    }
  }

 private:
  static constexpr std::size_t kSlots = 4096;

  struct Slot {
    std::uint32_t first = kNobody;
    std::uint32_t last = kNobody;
  };
  using Far = std::tuple<std::uint64_t, std::uint64_t, std::uint32_t>;

  bool advance() {
    occupied_[cycle_ % kSlots / 64] &= ~(std::uint64_t{1} << (cycle_ % 64));
    if (near_ == 0) {
      if (far_.empty()) return false;
      cycle_ = std::get<0>(far_.top());
    } else {
      std::uint64_t bits = 0;
      while ((bits = occupied_[cycle_ % kSlots / 64] >> (cycle_ % 64)) == 0) cycle_ += 64 - cycle_ % 64;
      cycle_ += std::countr_zero(bits);
    }
    for (; !far_.empty() && std::get<0>(far_.top()) < cycle_ + kSlots; far_.pop()) {
      add(std::get<2>(far_.top()), std::get<0>(far_.top()));
    }
    return true;
  }

  std::array<Slot, kSlots> slots_;
  std::array<std::uint64_t, kSlots / 64> occupied_{};
  std::vector<std::uint32_t> next_;
  std::priority_queue<Far, std::vector<Far>, std::greater<>> far_;
  std::uint64_t cycle_;
  std::uint64_t additions_ = 0;
  std::size_t near_ = 0;
};

}  // namespace warpline
