#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "sim/base/binary.h"
#include "sim/stream/kernel.h"

namespace warpline {

// A record as bytes that stand alone: its size, its first address, its site, then the fields that it uses.
// docs/wlt-format.md has the layout.

constexpr std::size_t kLargestPackedRecord = 128 + 10 * kMaxLanes;

// `listed` is the record's Chunk::words(). Returns the end of what it wrote.
char* pack_record(const Record& record, std::span<const Address> listed, char* packed);

inline void pack_record(const Record& record, std::span<const Address> listed, std::string& bytes) {
  std::array<char, kLargestPackedRecord> packed;
  bytes.append(packed.data(), pack_record(record, listed, packed.data()) - packed.data());
}

// The size of the record at the start of `bytes`.
inline std::size_t packed_size(const char* bytes) { return sizeof(std::uint16_t) + load_fixed<std::uint16_t>(bytes); }

// Moves one record from `bytes` to `chunk`. Throws ParseError unless it makes sense in a kernel of these sites and
// lanes.
void unpack_record(ByteReader& bytes, std::span<const Site> sites, LaneMask lanes, Chunk& chunk);

// Turn each first address into its distance from the previous one of the same site, and back. Loops and neighbouring
// warps then repeat the same bytes, which is what makes traces small.
void to_distances(std::span<char> records);
void from_distances(std::span<char> records);

}  // namespace warpline
