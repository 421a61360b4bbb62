#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

// What each integer operation means. Constants, whole warps and single lanes are all computed by apply().
namespace warpline::pattern {

// How a value is held while a kernel runs. Bits is up to 16 bytes on their way from or to memory.
enum class Scalar : std::uint8_t { Int, Unsigned, Long, UnsignedLong, Float, Double, Bits };

constexpr bool is_integer(Scalar type) { return type <= Scalar::UnsignedLong; }
constexpr bool is_wide(Scalar type) { return type == Scalar::Long || type == Scalar::UnsignedLong; }
constexpr bool is_signed(Scalar type) { return type == Scalar::Int || type == Scalar::Long; }

enum class Operator : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  And,
  Or,
  Xor,
  Min,
  Max,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Hash,  // this and the rest read only their first operand
  PopCount,
  LeadingZeros,
  ReverseBits,
};

constexpr bool is_division(Operator op) { return op == Operator::Divide || op == Operator::Remainder; }
constexpr bool is_comparison(Operator op) { return op >= Operator::Equal && op <= Operator::LessEqual; }

// Defined for all operands, since idle lanes are computed too: sums wrap, long shifts empty the value as on a GPU,
// and a divisor of zero counts as one.
template <Operator kOp, typename T>
[[gnu::always_inline]] inline T apply(T a, T b) {
  using U = std::make_unsigned_t<T>;
  constexpr U kBits = sizeof(T) * 8;
  const U x = a;
  const U y = b;
  if constexpr (kOp == Operator::Add) return x + y;
  if constexpr (kOp == Operator::Subtract) return x - y;
  if constexpr (kOp == Operator::Multiply) return x * y;
  if constexpr (kOp == Operator::Divide) {
    const bool negates = std::is_signed_v<T> & (b == T(-1));
    const T divisor = ((b == 0) | negates) ? 1 : b;
    // Doubles divide 32-bit integers exactly, and processors divide them several at a time.
    const U quotient = sizeof(T) == 4 ? static_cast<T>(static_cast<double>(a) / divisor) : a / divisor;
    return negates ? 0 - quotient : quotient;
  }
  if constexpr (kOp == Operator::Remainder) return x - static_cast<U>(apply<Operator::Divide>(a, b)) * y;
  if constexpr (kOp == Operator::ShiftLeft) return y < kBits ? x << (y % kBits) : 0;
  if constexpr (kOp == Operator::ShiftRight) {
    return (std::is_signed_v<T> || y < kBits) ? a >> std::min<U>(y, kBits - 1) : 0;
  }
  if constexpr (kOp == Operator::And) return x & y;
  if constexpr (kOp == Operator::Or) return x | y;
  if constexpr (kOp == Operator::Xor) return x ^ y;
  if constexpr (kOp == Operator::Min) return a < b ? a : b;
  if constexpr (kOp == Operator::Max) return a < b ? b : a;
  if constexpr (kOp == Operator::Equal) return a == b;
  if constexpr (kOp == Operator::NotEqual) return a != b;
  if constexpr (kOp == Operator::Less) return a < b;
  if constexpr (kOp == Operator::LessEqual) return a <= b;
  if constexpr (kOp == Operator::Hash) {
    auto h = static_cast<std::uint32_t>(x);
    h = (h ^ (h >> 16)) * 0x85ebca6bU;
    h = (h ^ (h >> 13)) * 0xc2b2ae35U;
    return (h ^ (h >> 16)) >> 1;
  }
  if constexpr (kOp == Operator::PopCount) return std::popcount(x);
  if constexpr (kOp == Operator::LeadingZeros) return std::countl_zero(x);
  if constexpr (kOp == Operator::ReverseBits) {
    U reversed = x;
    for (U span = 1; span < kBits; span *= 2) {
      const U low = ~U{0} / ((U{1} << span) + 1);
      reversed = ((reversed & low) << span) | ((reversed >> span) & low);
    }
    return reversed;
  }
}

// Calls Action::run<op, T>(arguments...), turning the operator and the type into template arguments.
template <typename Action, typename T, int kFirst = 0, int kLast = static_cast<int>(Operator::ReverseBits),
          typename... Arguments>
[[gnu::always_inline]] inline auto dispatch_operator(Operator op, Arguments... arguments) {
  constexpr int kMiddle = (kFirst + kLast) / 2;
  if constexpr (kFirst == kLast) {
    return Action::template run<static_cast<Operator>(kFirst), T>(arguments...);
  } else {
    if (static_cast<int>(op) <= kMiddle) return dispatch_operator<Action, T, kFirst, kMiddle>(op, arguments...);
    return dispatch_operator<Action, T, kMiddle + 1, kLast>(op, arguments...);
  }
}

template <typename Action, typename... Arguments>
[[gnu::always_inline]] inline auto dispatch(Operator op, Scalar type, Arguments... arguments) {
  if (type == Scalar::Int) return dispatch_operator<Action, std::int32_t>(op, arguments...);
  if (type == Scalar::Unsigned) return dispatch_operator<Action, std::uint32_t>(op, arguments...);
  if (type == Scalar::Long) return dispatch_operator<Action, std::int64_t>(op, arguments...);
  return dispatch_operator<Action, std::uint64_t>(op, arguments...);
}

// One value. Of a 32-bit type only the low half of the operands counts.
std::uint64_t fold(Operator op, Scalar type, std::uint64_t a, std::uint64_t b);

// The number that `bits` stand for in an integer type.
constexpr std::int64_t number_in(Scalar type, std::uint64_t bits) {
  if (type == Scalar::Int) return static_cast<std::int32_t>(bits);
  return type == Scalar::Unsigned ? static_cast<std::uint32_t>(bits) : static_cast<std::int64_t>(bits);
}

}  // namespace warpline::pattern
