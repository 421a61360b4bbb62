#pragma once

#include <cstdint>
#include <vector>

#include "sim/model/sectors.h"
#include "sim/model/time.h"

namespace warpline {

// An SM's latest requests to L2. While one still waits to leave, another of its kind to the same line joins it.
class MergeQueue {
 public:
  struct Entry {
    std::uint64_t key = 0;
    Ticks open_until = 0;
    SectorMask sectors = 0;
  };

  MergeQueue(std::uint32_t entries, Ticks window) : entries_(entries), window_(window) {}

  Entry* find(std::uint64_t line, bool write, Ticks now) {
    for (Entry& entry : entries_) {
      if (entry.key == key_of(line, write) && now < entry.open_until) return &entry;
    }
    return nullptr;
  }

  void add(std::uint64_t line, bool write, SectorMask sectors, Ticks now) {
    if (entries_.empty()) return;
    entries_[oldest_] = {key_of(line, write), now + window_, sectors};
    oldest_ = oldest_ + 1 == entries_.size() ? 0 : oldest_ + 1;
  }

 private:
  static std::uint64_t key_of(std::uint64_t line, bool write) { return line * 2 + (write ? 1 : 0); }

  std::vector<Entry> entries_;
  Ticks window_;
  std::size_t oldest_ = 0;
};

}  // namespace warpline
