#pragma once

#include "sim/machine/execution/block.h"
#include "sim/machine/instructions/families.h"
#include "sim/machine/instructions/update.h"

namespace warpline::machine {

// The blocks that a copy or an arrival reaches: those in the mask of a multicast, or else that of its shared address.
class Receivers {
 public:
  explicit Receivers(Word address, std::optional<Word> multicast_mask = std::nullopt)
      : ranks_(multicast_mask.value_or(Mask{1} << (address >> kRankShift) % kLanes)) {}

  // Calls `visit` with a function that moves a shared address into each block.
  template <typename Visit>
  void for_each(Visit visit) const {
    for_each_lane(ranks_, [&](unsigned rank) {
      visit([rank](Word place) { return (place & kOffsetInBlock) | rank << kRankShift; });
    });
  }

  // A multicast to no block does nothing.
  bool empty() const { return ranks_ == 0; }

  // For Record::receivers.
  std::uint16_t seen_from(const Warp& warp) const { return ranks_ == kLaneBit[warp.block.rank] ? 0 : ranks_; }

 private:
  Mask ranks_;
};

// What a copy's cache policy asks of L2.
inline Priority priority_of(const Warp& warp, const Source& policy) {
  constexpr unsigned kPriorityShift = 57;
  constexpr std::array kPriorities = {Priority::Normal, Priority::EvictFirst, Priority::EvictLast, Priority::Normal};
  return kPriorities[warp.read(policy).pair(0) >> kPriorityShift & 3];
}

inline bool skips_copies(const Warp& warp) { return warp.grid.job.skips == Skipping::ProductsAndCopies; }

// Writes a copy's bytes, or with `update` combines them with what is there.
void land_in_global(Warp& warp, unsigned lane, const std::optional<Update>& update, Address to, const std::byte* from,
                    Word size, unsigned alignment);

}  // namespace warpline::machine
