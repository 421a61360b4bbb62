#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "sim/pattern/interpreter/lanes.h"

// Arithmetic on a whole warp at once, for values that step evenly from lane to lane.
namespace warpline::pattern {

// An Affine in which no lane wraps, so that plain numbers describe it.
struct Exact {
  std::int64_t base = 0;
  std::int64_t stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;

  Affine affine() const {
    return {static_cast<std::uint64_t>(base), static_cast<std::uint64_t>(stride),
            static_cast<std::uint64_t>(row_stride)};
  }
};

// False if a lane wraps in `type`, or if the numbers are too large to be sure. Strides fit 32 bits.
[[gnu::always_inline]] inline bool make_exact(const Affine& value, Scalar type, const WarpShape& shape, Exact& out) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 61;
  out.base = number_in(type, value.base);
  out.stride = static_cast<std::int32_t>(value.stride);
  out.row_stride = static_cast<std::int32_t>(value.row_stride);
  if (is_wide(type) && (out.affine().stride != value.stride || out.affine().row_stride != value.row_stride ||
                        out.base > kLargest || out.base < -kLargest)) {
    return false;
  }
  const std::int64_t across = out.stride * shape.last_column;
  const std::int64_t down = out.row_stride * shape.last_row;
  out.low = out.base + std::min<std::int64_t>(across, 0) + std::min<std::int64_t>(down, 0);
  out.high = out.base + std::max<std::int64_t>(across, 0) + std::max<std::int64_t>(down, 0);
  return number_in(type, out.low) == out.low && number_in(type, out.high) == out.high &&
         (is_signed(type) || out.low >= 0);
}

inline Affine operator+(const Affine& a, const Affine& b) {
  return {a.base + b.base, a.stride + b.stride, a.row_stride + b.row_stride};
}
inline Affine operator-(const Affine& a, const Affine& b) {
  return {a.base - b.base, a.stride - b.stride, a.row_stride - b.row_stride};
}
inline Affine operator*(const Affine& a, std::uint64_t factor) {
  return {a.base * factor, a.stride * factor, a.row_stride * factor};
}

// False if the result is not known to be affine; then it is computed lane by lane.
bool compute_affine(Operator op, Scalar type, const Affine& a, const Affine& b, const WarpShape& shape, Affine& out);

}  // namespace warpline::pattern
