#pragma once

#include <array>
#include <optional>

#include "sim/machine/decoding/lanes.h"
#include "sim/machine/numbers/real.h"

namespace warpline::machine {

// The elements of a tensor core's operand.
struct ElementType {
  unsigned bits = 16;
  std::optional<FloatFormat> format;  // empty for integers
  bool is_signed = true;
};

// A row of A or a column of B.
struct Strip {
  static constexpr unsigned kLongest = 256;
  static constexpr unsigned kLongestOfFloats = 32;

  std::array<Pair, kLongest> bits;
  // Of floats up to 32 bits:
  std::array<double, kLongestOfFloats> values;
  std::array<int, kLongestOfFloats> exponents;
};

// What a tensor core does for one element of the result.
struct DotProduct {
  ElementType a;
  ElementType b;
  ElementType c;
  unsigned length = 0;
  int kept_bits = 25;  // of each term, below the top of the largest; nor has the result more
  bool saturates = false;
  bool counts_differences = false;  // of single bits
  Rounding rounding = Rounding::Nearest;

  // Fills in the rest of a strip from its bits.
  void prepare(Strip& strip, const ElementType& type) const;
  Pair operator()(const Strip& row, const Strip& column, Pair start) const;
};

}  // namespace warpline::machine
