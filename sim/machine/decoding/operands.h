#pragma once

#include <cstdint>

#include "sim/machine/decoding/lanes.h"

namespace warpline::machine {

// A warp's rows: those that take discarded results, its uniform registers, then its ordinary ones. A uniform register
// holds its value in every lane, so that one piece of code serves both kinds of instruction.
constexpr unsigned kDiscardRows = 4;
constexpr unsigned kUniformRegisters = 64;
constexpr unsigned kOrdinaryRegisters = 255;
constexpr unsigned kFirstOrdinaryRow = kDiscardRows + kUniformRegisters;

// A warp's predicates: P0 to P6, one that is always true, the uniform ones, and one that takes discarded results.
constexpr std::uint8_t kTruePredicate = 7;
constexpr std::uint8_t kFirstUniformPredicate = 8;
constexpr std::uint8_t kDiscardPredicate = 15;

// Registers, or rows that the code keeps for a number or a constant.
struct Source {
  std::uintptr_t in_warp = 0;  // all ones if `place` counts from the warp's first row, else 0
  std::uintptr_t place = 0;
  Word keep = ~Word{0};  // without the sign, for an absolute value
  Word flip = 0;         // the sign, for a negated float; all bits, for a negated or inverted integer
  Word plus = 0;         // 1 for a negated integer

  bool is_plain() const { return keep == ~Word{0} && flip == 0; }
};

// A Source as one warp sees it.
struct Values : Source {
  const Row* rows;

  Word operator[](unsigned lane) const { return rows[0][lane]; }
  Pair pair(unsigned lane) const { return rows[0][lane] | Pair{rows[1][lane]} << 32; }

  // These apply the modifiers.
  Word integer(unsigned lane) const { return (rows[0][lane] ^ flip) + plus; }
  Pair long_integer(unsigned lane) const { return (pair(lane) ^ static_cast<std::int32_t>(flip)) + plus; }
  Word real(unsigned lane) const { return (rows[0][lane] & keep) ^ flip; }
  Pair long_real(unsigned lane) const { return rows[0][lane] | Pair{(rows[1][lane] & keep) ^ flip} << 32; }
};

struct Result {
  unsigned row = 0;

  bool is_discarded() const { return row < kDiscardRows; }
  Result operator+(unsigned rows) const { return {row + rows}; }
};

struct Condition {
  std::uint8_t predicate = kTruePredicate;
  Mask flip = 0;
};

constexpr Condition kNever = {kTruePredicate, kAllLanes};

// A predicate that an instruction sets.
struct Flag {
  std::uint8_t predicate = kDiscardPredicate;
};

// The sum of a register times a scale, a uniform register and an offset.
struct AddressOperand {
  Source base;
  Source uniform;
  std::int64_t offset = 0;
  std::uint8_t scale_shift = 0;
  bool base_is_pair = false;
};

}  // namespace warpline::machine
