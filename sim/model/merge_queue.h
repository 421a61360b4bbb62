#pragma once

#include <cstdint>
#include <vector>

#include "sim/model/sectors.h"
#include "sim/model/time.h"

namespace warpline {

// An SM's latest requests to L2. Each waits a moment before it leaves, and another of its kind to the same line can
// join it meanwhile.
class MergeQueue {
 public:
  struct Entry {
    std::uint64_t key = 0;
    Ticks open_until = 0;
    Ticks leaves = 0;
    SectorMask sectors = 0;
  };

  explicit MergeQueue(std::uint32_t entries) : entries_(entries) {}

  // The latest request to the line that has not left by `now`.
  Entry* find(std::uint64_t line, bool write, Ticks now) {
    if (now >= last_leaves_) return nullptr;
    std::size_t index = oldest_;
    for (std::size_t left = entries_.size(); left > 0; --left) {
      index = (index == 0 ? entries_.size() : index) - 1;
      if (entries_[index].key == key_of(line, write)) return now < entries_[index].leaves ? &entries_[index] : nullptr;
    }
    return nullptr;
  }

  void add(std::uint64_t line, bool write, SectorMask sectors, Ticks open_until, Ticks leaves) {
    if (entries_.empty()) return;
    entries_[oldest_] = {key_of(line, write), 0, leaves, 0};
    join(entries_[oldest_], sectors, open_until);
    oldest_ = oldest_ + 1 == entries_.size() ? 0 : oldest_ + 1;
  }

  void join(Entry& entry, SectorMask sectors, Ticks open_until) {
    entry.sectors |= sectors;
    entry.open_until = open_until;
    entry.leaves = std::max(entry.leaves, open_until);
    last_leaves_ = std::max(last_leaves_, entry.leaves);
  }

 private:
  static std::uint64_t key_of(std::uint64_t line, bool write) { return line * 2 + (write ? 1 : 0); }

  std::vector<Entry> entries_;
  std::size_t oldest_ = 0;
  Ticks last_leaves_ = 0;
};

}  // namespace warpline
