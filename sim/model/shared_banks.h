#pragma once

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

// Counts the passes that a shared-memory access makes over the banks.
class SharedBanks {
 public:
  explicit SharedBanks(const SharedConfig& shared);

  BankCost cost(const Record& record, const Chunk& chunk, std::uint32_t width, Kind kind);

  // The same from each lane's address, remembering nothing.
  BankCost cost(LaneMask mask, const LaneAddresses& addresses, std::uint32_t width, Kind kind);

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
  std::vector<Remembered> remembered_;
  std::vector<std::uint32_t> depth_;  // for each bank, its distinct rows so far
  std::vector<std::uint32_t> rows_;   // kMaxLanes for each bank
};

}  // namespace warpline
