#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/model/sectors.h"
#include "sim/model/time.h"

namespace warpline {

// An SM's requests that queue to leave for L2. Another of its kind to the same line can join one of the latest; the
// older ones are already being read out.
class MergeQueue {
 public:
  struct Entry {
    std::uint64_t key = 0;
    Ticks leaves = 0;
    SectorMask sectors = 0;
  };
  struct Found {
    Entry* joinable = nullptr;
    bool is_leaving = false;
  };

  MergeQueue(std::uint32_t joinable, std::uint32_t leaving) : entries_(joinable + leaving), joinable_(joinable) {}

  // The latest request to the line, if it has not left by `now`.
  Found find(std::uint64_t line, bool write, Ticks now) {
    if (now >= last_leaves_) return {};
    std::size_t index = oldest_;
    for (std::size_t age = 0; age < entries_.size(); ++age) {
      index = (index == 0 ? entries_.size() : index) - 1;
      Entry& entry = entries_[index];
      if (entry.key != key_of(line, write)) continue;
      if (now >= entry.leaves) break;
      return age < joinable_ ? Found{&entry, false} : Found{nullptr, true};
    }
    return {};
  }

  void add(std::uint64_t line, bool write, SectorMask sectors, Ticks leaves) {
    if (entries_.empty()) return;
    entries_[oldest_] = {key_of(line, write), 0, 0};
    join(entries_[oldest_], sectors, leaves);
    oldest_ = oldest_ + 1 == entries_.size() ? 0 : oldest_ + 1;
  }

  void join(Entry& entry, SectorMask sectors, Ticks leaves) {
    entry.sectors |= sectors;
    entry.leaves = std::max(entry.leaves, leaves);
    last_leaves_ = std::max(last_leaves_, leaves);
  }

 private:
  static std::uint64_t key_of(std::uint64_t line, bool write) { return line * 2 + (write ? 1 : 0); }

  std::vector<Entry> entries_;
  std::size_t joinable_;
  std::size_t oldest_ = 0;
  Ticks last_leaves_ = 0;
};

}  // namespace warpline
