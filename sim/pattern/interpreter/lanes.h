#pragma once

#include <array>
#include <cstdint>

#include "sim/pattern/syntax/arithmetic.h"
#include "sim/stream/record.h"

// Loops over all lanes of a warp, written so that compilers vectorise them. T is uint32_t or uint64_t.
namespace warpline::pattern {

constexpr unsigned kLaneGroup = 32;

// How a block's threads lie in a warp: in rows, where the block's first dimension is a small power of two.
struct WarpShape {
  unsigned lanes = kLaneGroup;  // rounded up to whole groups
  unsigned row_shift = 6;
  std::int64_t last_column = 0;
  std::int64_t last_row = 0;
};

// base + column * stride + row * row_stride, in the wrapping arithmetic of its type.
struct Affine {
  std::uint64_t base = 0;
  std::uint64_t stride = 0;
  std::uint64_t row_stride = 0;

  bool is_uniform() const { return (stride | row_stride) == 0; }
};

template <typename T>
struct Lanes {
  static void expand(const WarpShape& shape, T* out, const Affine& value);
  static void compute(unsigned lanes, Operator op, bool is_signed, T* out, const T* a, const T* b);
  static LaneMask non_zero(unsigned lanes, const T* values);
  static void blend(unsigned lanes, T* out, const T* values, LaneMask chosen);
};

void widen_lanes(unsigned lanes, std::uint64_t* out, const std::uint32_t* values, bool is_signed);

// An access's legal offsets are low, low + width, ... low + span.
struct Bounds {
  Address origin = 0;  // the address of offset 0
  std::int64_t low = 0;
  std::uint64_t span = 0;
  std::uint64_t misaligned = 0;  // bits that no offset may have

  bool allows(std::uint64_t offset) const { return offset - low <= span && (offset & misaligned) == 0; }
};

// Sets out = origin + base + index * scale. Returns the lanes whose offsets are not legal.
LaneMask address_lanes(unsigned lanes, Address* out, const std::uint64_t* base, const std::uint64_t* index,
                       std::uint64_t scale, const Bounds& bounds);

}  // namespace warpline::pattern
