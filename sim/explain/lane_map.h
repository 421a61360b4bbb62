#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/explain/request.h"
#include "sim/model/sectors.h"
#include "sim/model/shared_banks.h"

namespace warpline {

// Where a request's lanes fall: what the pictures draw, in any medium.

struct LanesAt {
  Bytes offset = 0;  // in the line
  LaneMask lanes = 0;
};

struct MappedLine {
  Address address = 0;
  ByteMasks used{};
  SectorMask moved = 0;
  std::vector<LanesAt> lanes;  // those whose bytes start in this line, by offset

  bool uses(Bytes byte) const { return ((used[byte / kSectorBytes] >> (byte % kSectorBytes)) & 1U) != 0; }
  bool moves(Bytes byte) const { return ((moved >> (byte / kSectorBytes)) & 1U) != 0; }
};

struct LineMap {
  Bytes line_size = 0;
  Bytes used = 0;
  std::vector<MappedLine> lines;  // by address
};

// Where a lane's byte lies. Local memory interleaves the threads' frames word by word; it is drawn for one warp alone.
Address placed_address(const Request& request, const Site& site, const Config& config, unsigned lane, Bytes byte = 0);

// For global and local memory.
LineMap map_lines(const Request& request, const Site& site, const Config& config);

struct BankMap {
  BankCost cost;
  std::vector<std::vector<LaneMask>> passes;  // for each pass and bank, the lanes that it serves
};

// For shared memory.
BankMap map_banks(const Request& request, const Site& site, const Config& config);

// "7" for one lane, "7+" for it and later ones.
std::string lanes_label(LaneMask lanes);

// The lanes to number, if a number of two digits needs `room` bytes of the line. Of a crowded run of consecutive lanes,
// that is every second, fourth and so on, so that the gaps are even.
std::vector<LanesAt> lanes_to_number(const MappedLine& line, double room);

}  // namespace warpline
