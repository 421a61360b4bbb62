#pragma once

#include <cstdint>
#include <vector>

#include "sim/config/config.h"
#include "sim/model/sectors.h"
#include "sim/stream/record.h"

namespace warpline {

// What one request wants of one L1 line.
struct LineAccess {
  std::uint64_t line;  // its number, less Coalesced::first_line
  SectorMask sectors;
  SectorMask whole;  // sectors of which every byte is touched
  ByteMasks bytes;   // only the masks of touched sectors mean anything
};

struct Footprint {
  std::vector<LineAccess> lines;  // in order of first lane; a line repeats if several groups of lanes want it
  std::uint32_t count = 0;        // of `lines` in use
  std::uint32_t sectors = 0;
  std::uint64_t lowest = 0;  // of the lines' numbers
  std::uint64_t highest = 0;
  std::uint32_t bytes_asked = 0;
  std::uint32_t bytes_used = 0;
  std::uint32_t bank_passes = 0;  // the most words that it wants of one bank of the data array
};

struct Coalesced {
  const Footprint& footprint;  // valid until the coalescer's next call
  std::uint64_t first_line;
};

constexpr Bytes kLocalWord = 4;

// Where one warp's local memory lies. A row holds one word of each lane.
struct LocalFrames {
  Address origin;
  Bytes row_bytes;
  std::uint64_t rows_together;  // then come those of the other warps
  Bytes all_warps_bytes;

  Address row(std::uint64_t word) const {
    return origin + word / rows_together * all_warps_bytes + word % rows_together * row_bytes;
  }
};

// Turns the lanes of one warp instruction into accesses to lines.
class Coalescer {
 public:
  explicit Coalescer(const L1Config& l1);

  // With `serialize`, lanes that share an address take an access each, as atomics do.
  Coalesced global(const Record& record, const Chunk& chunk, std::uint32_t width, bool serialize);

  Coalesced local(const Record& record, const Chunk& chunk, std::uint32_t width, const LocalFrames& frames);

 private:
  // Regular requests that differ only by whole lines have one footprint.
  struct Shape {
    LaneMask mask = 0;
    std::int32_t stride = 0;
    std::int32_t row_stride = 0;
    std::uint64_t rest = 0;  // offset in the line, width, row shift, serialize

    bool operator==(const Shape&) const = default;
  };
  struct Remembered {
    Shape shape;
    Footprint footprint;
  };
  struct Seen {
    std::uint32_t group = 0;
    std::uint32_t index = 0;
  };

  class Gatherer;

  template <typename AddressOf>
  void gather(Footprint& footprint, LaneMask mask, std::uint32_t width, bool serialize, AddressOf address_of);
  Coalesced listed(const Record& record, const Chunk& chunk, std::uint32_t width, bool serialize);
  void remember(Remembered& remembered, const Record& record, Address offset, std::uint32_t width, bool serialize);

  unsigned line_shift_;
  std::uint32_t group_lanes_;
  Bytes group_bytes_;
  std::vector<Remembered> remembered_;
  Footprint scratch_;
  std::vector<Seen> seen_;  // a hash table from a line to its place among the current group's accesses
  std::uint32_t group_ = 0;
  unsigned bank_shift_;
  std::uint32_t bank_bytes_;  // a mask of one bank's bytes; 0 if banks are not modelled
  std::array<std::int16_t, 32> bank_depth_{};
};

}  // namespace warpline
