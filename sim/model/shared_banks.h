#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/config/config.h"
#include "sim/stream/record.h"
#include "sim/stream/site.h"

namespace warpline {

struct BankCost {
  std::uint32_t passes = 0;
  std::uint32_t conflicts = 0;  // passes beyond those that the access's width needs

  bool operator==(const BankCost&) const = default;
};

struct BankPlace {
  std::uint32_t bank = 0;
  std::uint32_t row = 0;  // a bank gives one row in a pass
};

// The kind of access that the banks take a site for. Lanes that are counted share a word as those of a store do, and so
// do those of a swap that a loop repeats until they all have won.
inline Kind kind_at_banks(const Site& site, bool counts_lanes) {
  return (counts_lanes && site.opcode == kCountingAtomic) || site.opcode.starts_with("ATOMS.CAST.SPIN") ? Kind::Store
                                                                                                        : site.kind;
}

// Counts the passes that a shared-memory access makes over the banks.
class SharedBanks {
 public:
  explicit SharedBanks(const SharedConfig& shared);

  BankCost cost(const Record& record, const Chunk& chunk, std::uint32_t width, Kind kind);

  // The same from each lane's address, remembering nothing.
  BankCost cost(LaneMask mask, const LaneAddresses& addresses, std::uint32_t width, Kind kind);

  Kind kind_of(const Site& site) const { return kind_at_banks(site, counts_lanes_); }

  // Where a byte lies, found by serving an access to it alone.
  BankPlace place_of(Address byte) {
    passes_of_group(1, {byte}, 1, false);
    const auto bank = static_cast<std::uint32_t>(std::ranges::find(depth_, 1U) - depth_.begin());
    return {bank, rows_[std::size_t{bank} * kMaxLanes]};
  }

 private:
  struct Remembered {
    LaneMask mask = 0;
    std::int32_t stride = 0;
    std::int32_t row_stride = 0;
    std::uint64_t rest = 0;
    BankCost cost;
  };

  std::uint32_t passes_of_group(LaneMask group, const LaneAddresses& addresses, std::uint32_t width, bool serialize);

  std::uint32_t banks_;
  Bytes row_bytes_;  // what all banks deliver in one pass
  bool pairs_lanes_;
  bool counts_lanes_;
  std::vector<Remembered> remembered_;
  std::vector<std::uint32_t> depth_;  // for each bank, its distinct rows so far
  std::vector<std::uint32_t> rows_;   // kMaxLanes for each bank
};

}  // namespace warpline
