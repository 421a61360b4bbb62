#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "sim/config/config.h"
#include "sim/model/observer.h"

namespace warpline {

constexpr unsigned kSectorShift = 5;
constexpr unsigned kMostSectors = kLargestLine / kSectorBytes;

// Local memory lies above every address that a GPU maps.
constexpr Address kLocalBase = Address{0xf} << 60U;

// For each sector of a line, a bit for each of its bytes.
using ByteMasks = std::array<std::uint32_t, kMostSectors>;
constexpr std::uint32_t kWholeSector = ~std::uint32_t{0};

// A table, because the first x86-64 processors cannot count bits in one instruction.
inline constexpr auto kBitsInByte = [] {
  std::array<std::uint8_t, 256> bits{};
  for (unsigned value = 0; value < bits.size(); ++value) bits[value] = std::popcount(value);
  return bits;
}();

inline unsigned count_bits(std::uint16_t bits) { return kBitsInByte[bits & 0xffU] + kBitsInByte[bits >> 8U]; }
inline unsigned count_sectors(SectorMask mask) { return count_bits(mask); }

constexpr unsigned log2_of(Bytes power_of_two) { return std::countr_zero(power_of_two); }
constexpr SectorMask sectors_of_line(Bytes line_size) { return (1U << (line_size / kSectorBytes)) - 1; }

// Widens a mask to whole aligned units of 2^shift sectors.
constexpr SectorMask widen(SectorMask mask, unsigned shift) {
  constexpr std::array<unsigned, 4> kLowerHalves = {0x5555, 0x3333, 0x0f0f, 0x00ff};
  unsigned wide = mask;
  for (unsigned step = 0; step < shift; ++step) {
    wide |= ((wide & kLowerHalves[step]) << (1U << step)) | ((wide & ~kLowerHalves[step]) >> (1U << step));
  }
  return wide;
}

}  // namespace warpline
