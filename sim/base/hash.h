#pragma once

#include <cstdint>

namespace warpline {

constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15U;  // its fraction, in 64 bits

// Scrambles a number so that regular inputs look random. The same on every machine.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value *= kGoldenRatio;
  value ^= value >> 32U;
  return value * 0xd6e8feb86659fd93U;
}

// Maps a scrambled number evenly onto 0 .. count - 1, with no division.
constexpr std::uint32_t pick(std::uint64_t scrambled, std::uint32_t count) {
  return static_cast<std::uint32_t>(((scrambled >> 32U) * count) >> 32U);
}

}  // namespace warpline
