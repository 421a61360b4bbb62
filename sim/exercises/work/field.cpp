#include "sim/exercises/work/field.h"

#include <cmath>
#include <limits>
#include <utility>

#include "sim/base/hash.h"

namespace warpline::exercises::field {

Member inverse(Member a) {
  Member result = 1;
  for (std::uint64_t exponent = kPrime - 2; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = multiply(result, a);
    a = multiply(a, a);
  }
  return result;
}

Member of_integer(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? subtract(0, reduced(0 - bits)) : reduced(bits);
}

Member of_real(double value) {
  constexpr double kLargestDenominator = 100'000;
  if (value < 0) return subtract(0, of_real(-value));
  if (!(value < std::numeric_limits<float>::max())) return hash(kInfinity, 0);
  if (value < 0x1p62 && value == std::floor(value)) return reduced(static_cast<std::uint64_t>(value));

  // The convergents of its continued fraction.
  const auto rounded = static_cast<float>(value);
  double above = 1, earlier_above = 0, below = 0, earlier_below = 1;
  for (double rest = rounded; rest < 0x1p24;) {
    const double whole = std::floor(rest);
    earlier_above += whole * above;
    earlier_below += whole * below;
    std::swap(above, earlier_above);
    std::swap(below, earlier_below);
    if (below > kLargestDenominator && above > 1) break;
    if (static_cast<float>(above / below) == rounded)
      return multiply(static_cast<Member>(above), inverse(static_cast<Member>(below)));
    if (rest == whole) break;
    rest = 1 / (rest - whole);
  }
  int exponent = 0;
  const auto digits = static_cast<Member>(std::ldexp(std::frexp(rounded, &exponent), 24));
  return multiply(digits, Member{1} << ((exponent - 24) % 61 + 61) % 61);
}

Member hash(std::uint64_t a, std::uint64_t b) {
  const auto mixed = [](std::uint64_t value) {
    value = scramble(value + kGoldenRatio);
    return value ^ (value >> 29);
  };
  return reduced(mixed(mixed(mixed(a) + b)));
}

}  // namespace warpline::exercises::field
