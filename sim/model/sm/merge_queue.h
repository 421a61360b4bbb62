#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/base/hash.h"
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
    std::uint16_t earlier = 0;  // the number of the one before it with the same hash
    SectorMask sectors = 0;
    bool is_closed = false;
  };
  struct Found {
    Entry* joinable = nullptr;
    bool is_leaving = false;
  };

  MergeQueue(std::uint32_t joinable, std::uint32_t leaving)
      : entries_(std::bit_ceil(joinable + leaving)),
        last_place_(static_cast<std::uint32_t>(entries_.size() - 1)),
        size_(joinable + leaving),
        joinable_(joinable) {}

  void clear() {
    std::ranges::fill(entries_, Entry{});
    last_leaves_ = {};
  }

  // The latest request to the line, if it has not left by `now`.
  Found find(std::uint64_t line, bool write, Ticks now) {
    if (now >= last_leaves_[write ? 1 : 0]) return {};
    const std::uint64_t key = key_of(line, write);
    std::uint16_t number = latest_[hash_of(key)];
    for (std::uint32_t least_age = 0;;) {
      const std::uint32_t age = static_cast<std::uint16_t>(count_ - number);
      if (age >= size_ || age < least_age) return {};
      Entry& entry = entries_[number & last_place_];
      if (entry.key == key) {
        if (now >= entry.leaves) return {};
        return age < joinable_ && !entry.is_closed ? Found{&entry, false} : Found{nullptr, true};
      }
      number = entry.earlier;
      least_age = age + 1;
    }
  }

  // A load of the line comes between the store that waits and any later one.
  void close_store(std::uint64_t line, Ticks now) {
    if (Entry* open = find(line, true, now).joinable) open->is_closed = true;
  }

  void add(std::uint64_t line, bool write, SectorMask sectors, Ticks leaves) {
    if (size_ == 0) return;
    const std::uint64_t key = key_of(line, write);
    Entry& entry = entries_[++count_ & last_place_];
    entry = {key, leaves, std::exchange(latest_[hash_of(key)], count_), sectors};
    note_leaving(entry);
  }

  void join(Entry& entry, SectorMask sectors, Ticks leaves) {
    entry.sectors |= sectors;
    entry.leaves = std::max(entry.leaves, leaves);
    note_leaving(entry);
  }

 private:
  void note_leaving(const Entry& entry) {
    last_leaves_[entry.key & 1U] = std::max(last_leaves_[entry.key & 1U], entry.leaves);
  }
  static std::uint64_t key_of(std::uint64_t line, bool write) { return line * 2 + (write ? 1 : 0); }
  static std::size_t hash_of(std::uint64_t key) { return (key * kGoldenRatio) >> 57U; }

  std::vector<Entry> entries_;  // a ring, by number
  std::uint32_t last_place_;
  std::uint32_t size_;
  std::uint32_t joinable_;
  std::uint16_t count_ = 0;
  std::array<Ticks, 2> last_leaves_{};       // of reads and of stores
  std::array<std::uint16_t, 128> latest_{};  // by hash
};

}  // namespace warpline
