#pragma once

#include <cstdint>

// Arithmetic modulo a prime. It is exact, so sums and products may be regrouped freely, and two different formulas
// almost never agree on random members.
namespace warpline::exercises::field {

using Member = std::uint64_t;

constexpr Member kPrime = (std::uint64_t{1} << 61) - 1;

constexpr Member reduced(std::uint64_t value) {
  value = (value & kPrime) + (value >> 61);
  return value >= kPrime ? value - kPrime : value;
}

constexpr Member add(Member a, Member b) { return reduced(a + b); }
constexpr Member subtract(Member a, Member b) { return reduced(a + kPrime - b); }

// In halves, since 32-bit machines have no wider product. 2^61 is 1 here.
constexpr Member multiply(Member a, Member b) {
  constexpr std::uint64_t kLow = 0xffffffff;
  const std::uint64_t middle = (a >> 32) * (b & kLow) + (a & kLow) * (b >> 32);
  return reduced(((a >> 32) * (b >> 32) << 3) + (middle >> 29) + ((middle << 32) & kPrime) +
                 reduced((a & kLow) * (b & kLow)));
}

// 0 for 0.
Member inverse(Member a);

Member of_integer(std::int64_t value);

// A number that a simple fraction rounds to is that fraction, so `x * (1.0f / 3)` is `x / 3`.
Member of_real(double value);

// A member that looks random, and is the same on every machine.
Member hash(std::uint64_t a, std::uint64_t b);

// What a hash starts from, so that no two uses of it agree. An operator starts from its own, smaller number.
enum Seed : std::uint8_t { kInput = 100, kInfinity, kChoice, kIdleLane, kTruncation, kNarrowing };

}  // namespace warpline::exercises::field
