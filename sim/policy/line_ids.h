#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/base/hash.h"

namespace warpline {

// Numbers lines from 0, in order of first appearance. It is one flat table, since a search of a map of nodes would
// miss the host's cache several times.
class LineIds {
 public:
  static constexpr std::uint32_t kUnknown = ~std::uint32_t{0};

  std::uint32_t find(std::uint64_t line) const { return slots_[place_of(line)].id; }

  std::uint32_t find_or_add(std::uint64_t line) {
    if (count_ >= slots_.size() / 4 * 3) grow();
    Slot& slot = slots_[place_of(line)];
    if (slot.id == kUnknown) slot = {line, count_++};
    return slot.id;
  }

 private:
  struct Slot {
    std::uint64_t line = 0;
    std::uint32_t id = kUnknown;
  };

  // The line's slot, or the empty one that it would take.
  std::size_t place_of(std::uint64_t line) const {
    const std::size_t last = slots_.size() - 1;
    std::size_t place = (scramble(line) >> 32U) & last;
    while (slots_[place].id != kUnknown && slots_[place].line != line) place = (place + 1) & last;
    return place;
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.id != kUnknown) slots_[place_of(slot.line)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);  // a power of two
  std::uint32_t count_ = 0;
};

}  // namespace warpline
