#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/explain/request.h"

namespace warpline {

enum class AccessType : std::uint8_t {
  Coalesced,
  Misaligned,
  Strided,
  Field,
  Broadcast,
  Chunks,
  Sparse,
  Scattered,
  OneLane,
  Contended,  // atomics on one address
  ConflictFree,
  BankConflict,
};

std::string_view name_of(AccessType type);  // "bank_conflict"

// What kind of access a request makes, and what it costs.
struct Access {
  AccessType type = AccessType::Coalesced;
  std::int64_t stride = 0;  // bytes between most neighbouring lanes; 0 if they keep no distance
  Bytes offset = 0;         // past a boundary, or of a field in its structure
  Bytes used = 0;           // distinct bytes; of global and local memory, like `moved`
  Bytes moved = 0;
  std::uint32_t passes = 0;  // of shared memory, like `ways`
  std::uint32_t ways = 0;
  bool crowds_l2_bank = false;
  std::string name;      // "misaligned by 4 bytes"
  std::string sentence;  // the name and the cause
  std::string cost;      // a sentence too

  double overfetch() const { return used > 0 ? static_cast<double>(moved) / static_cast<double>(used) : 0; }
};

// What the request alone cannot tell.
struct AccessContext {
  Address array_base = 0;
  bool beside_other_fields = false;  // other instructions use the bytes between its lanes
  bool changes_its_offset = false;   // within the stride, as in a loop over each thread's own piece
};

Access name_access(const Request& request, const Site& site, const Config& config, const AccessContext& context = {});

// A stride past this is a row of a matrix, not a structure.
constexpr Bytes kLargestStructure = 256;

}  // namespace warpline
