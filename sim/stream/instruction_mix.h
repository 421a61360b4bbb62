#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace warpline {

constexpr unsigned kInstructionBytes = 16;  // of machine code

// The units that do an SM's arithmetic. Stored traces hold these numbers: add values at the end only.
enum class Pipe : std::uint8_t {
  Float,     // 32-bit sums and products; a product of integers takes this too
  Multiply,  // products of integers
  Integer,   // also logic, comparisons and moves
  Double,
  Half,
  Special,  // approximations, conversions and counts of bits
  Shuffle,
  Constant,  // a use for each distinct address that a load's lanes want
  Tensor,    // a use for each kMultiplyAddsOfUse of a warp's own matrix product
};
constexpr std::size_t kPipes = 9;
constexpr unsigned kMultiplyAddsOfUse = 256;  // as if of 16 bits

std::string_view name_of(Pipe pipe);   // "double"
std::string_view describe(Pipe pipe);  // "double-precision arithmetic"

// What the instructions between two records of a warp are. A record with other counts takes it in proportion, so one
// mix serves a loop however often that turns.
struct InstructionMix {
  std::uint32_t before = 0;  // as in a Record
  std::uint32_t after = 0;
  // What a warp takes that has its SM to itself: from the previous record to the wait, and from there to this record.
  // Both are 0 where the source knows no machine code.
  std::uint32_t cycles_before = 0;
  std::uint32_t cycles_after = 0;
  std::array<std::uint32_t, kPipes> uses{};  // by Pipe
  std::uint32_t jumps = 0;                   // after which the warp must fetch anew; not in the cycles
  std::uint32_t empty_accesses = 0;          // whose predicate is false in every lane; they still pass L1's pipeline

  // Every record that is made looks for its mix, so this must not become a call of memcmp.
  bool operator==(const InstructionMix& other) const {
    std::uint32_t differences = (before ^ other.before) | (after ^ other.after) |
                                (cycles_before ^ other.cycles_before) | (cycles_after ^ other.cycles_after) |
                                (jumps ^ other.jumps) | (empty_accesses ^ other.empty_accesses);
    for (std::size_t pipe = 0; pipe < kPipes; ++pipe) differences |= uses[pipe] ^ other.uses[pipe];
    return differences == 0;
  }
};

constexpr std::size_t kMostMixes = 255;  // of a site

// The value of Record::mix for `mix` among a site's. It is added unless one of nearly its proportions is there, or so
// many that the nearest must do.
std::uint8_t number_among(std::vector<InstructionMix>& mixes, const InstructionMix& mix);

// The same, but any that differs at all is added while the site has room.
std::uint8_t exact_number_among(std::vector<InstructionMix>& mixes, const InstructionMix& mix);

}  // namespace warpline
