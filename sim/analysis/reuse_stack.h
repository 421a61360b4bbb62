#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/model/sectors.h"

namespace warpline {

// Of a list of cache sizes, how many of the smallest lack something. An LRU cache holds all that a smaller one does.
using Lack = std::uint8_t;

// A line in all of those caches at once.
struct StackedLine {
  std::array<Lack, kMostSectors> lacks{};  // by sector
  SectorMask unasked = 0;                  // fetched beside a miss, and not read since
  Lack unasked_lack = 0;                   // of that miss
  std::uint32_t turn = 0;
};

// Fully associative LRU caches of many sizes, simulated in one pass by reuse distance: the count of other lines used
// since a line's last use. A use costs O(log lines).
class ReuseStack {
 public:
  // `sizes` are in lines, ascending and fewer than 256.
  explicit ReuseStack(std::vector<std::uint64_t> sizes) : sizes_(std::move(sizes)) {}

  // Makes the line the latest used. Its sectors are then lacking wherever the line had been evicted.
  // Valid until the next call.
  StackedLine& use(Address line);

  // Takes sectors out of every cache.
  void invalidate(Address line, SectorMask sectors);

  // Includes every line that was used since the previous call, and is still held.
  std::vector<Address> take_used_lines();

 private:
  using Entry = std::pair<const Address, StackedLine>;

  void count(std::uint32_t turn, int change);
  std::uint32_t lines_up_to(std::uint32_t turn) const;
  void renumber();

  std::vector<std::uint64_t> sizes_;
  std::unordered_map<Address, StackedLine> lines_;
  std::vector<Entry*> by_turn_;      // null where the line has had a later turn
  std::vector<std::uint32_t> tree_;  // a Fenwick tree that counts those not null
  std::size_t first_untaken_ = 0;    // a turn
};

}  // namespace warpline
