#include "sim/pattern/lowering/integer_functions.h"

#include <algorithm>
#include <array>

namespace warpline::pattern {

// The operations of one call, all in one type.
class IntegerFunction::Steps {
 public:
  Steps(Builder& builder, Scalar type, std::span<const Operand> operands)
      : x(operands[0]),
        y(operands[std::min<std::size_t>(1, operands.size() - 1)]),
        z(operands.back()),
        builder_(builder),
        type_(type) {}

  Operand operator()(Operator op, Operand a, Operand b) { return builder_.compute(op, type_, a, b); }
  Operand operator()(Operator op, Operand a) { return (*this)(op, a, a); }
  Operand n(std::int64_t number) { return builder_.constant(type_, number); }

  // Goes on in 64 bits of the same sign.
  void widen() {
    const Scalar wide = is_signed(type_) ? Scalar::Long : Scalar::UnsignedLong;
    for (Operand* operand : {&x, &y, &z}) *operand = builder_.resize(*operand, type_, wide);
    type_ = wide;
  }

  Scalar type() const { return type_; }

  Operand x;
  Operand y;
  Operand z;

 private:
  Builder& builder_;
  Scalar type_;
};

namespace {

using Steps = IntegerFunction::Steps;
using enum Operator;

template <Operator kOp>
Operand of_one(Steps& s) {
  return s(kOp, s.x);
}

template <Operator kOp>
Operand of_two(Steps& s) {
  return s(kOp, s.x, s.y);
}

Operand magnitude(Steps& s) { return s(Max, s.x, s(Subtract, s.n(0), s.x)); }

Operand first_set(Steps& s) {
  return s(Subtract, s.n(is_wide(s.type()) ? 64 : 32), s(LeadingZeros, s(And, s.x, s(Subtract, s.n(0), s.x))));
}

Operand product_of_24_bits(Steps& s) {
  const auto low = [&](Operand a) { return s(ShiftRight, s(ShiftLeft, a, s.n(8)), s.n(8)); };
  const Operand first = low(s.x);
  return s(Multiply, first, low(s.y));
}

Operand high_product(Steps& s) {
  s.widen();
  return s(ShiftRight, s(Multiply, s.x, s.y), s.n(32));
}

// Long multiplication in halves, of which only the high ones have a sign.
Operand high_product_of_64_bits(Steps& s) {
  const auto low = [&](Operand a) { return s(And, a, s.n(0xffffffff)); };
  const auto high = [&](Operand a) { return s(ShiftRight, a, s.n(32)); };
  const std::array x = {low(s.x), high(s.x)};
  const std::array y = {low(s.y), high(s.y)};
  const Operand carry = low(high(s(Multiply, x[0], y[0])));
  const Operand first = s(Add, s(Multiply, x[1], y[0]), carry);
  const Operand crossed = s(Multiply, x[0], y[1]);
  const Operand second = high(s(Add, crossed, low(first)));
  const Operand top = s(Multiply, x[1], y[1]);
  return s(Add, s(Add, top, high(first)), second);
}

template <int kRounding>
Operand average(Steps& s) {
  s.widen();
  return s(ShiftRight, s(Add, s(Add, s.x, s.y), s.n(kRounding)), s.n(1));
}

Operand distance_plus(Steps& s) {
  const Operand larger = s(Max, s.x, s.y);
  return s(Add, s(Subtract, larger, s(Min, s.x, s.y)), s.z);
}

Operand joined(Steps& s) {
  s.widen();
  return s(Or, s(ShiftLeft, s.y, s.n(32)), s.x);
}

template <Operator kShift, bool kClamps>
Operand funnel(Steps& s) {
  const Operand both = joined(s);
  const Operand shifted = s(kShift, both, kClamps ? s(Min, s.z, s.n(32)) : s(And, s.z, s.n(31)));
  return kShift == ShiftLeft ? s(ShiftRight, shifted, s.n(32)) : shifted;
}

Operand permuted_bytes(Steps& s) {
  const Operand both = joined(s);
  Operand result = s.n(0);
  for (std::int64_t byte = 0; byte < 4; ++byte) {
    const Operand from = s(ShiftLeft, s(And, s(ShiftRight, s.z, s.n(4 * byte)), s.n(7)), s.n(3));
    result = s(Or, result, s(ShiftLeft, s(And, s(ShiftRight, both, from), s.n(0xff)), s.n(8 * byte)));
  }
  return result;
}

constexpr std::string_view kInt = "int";
constexpr std::string_view kUnsigned = "unsigned int";
constexpr std::string_view kLong = "long long";
constexpr std::string_view kUnsignedLong = "unsigned long long";

constexpr IntegerFunction kIntegerFunctions[] = {
    {"umin", kUnsigned, kUnsigned, 2, of_two<Min>},
    {"umax", kUnsigned, kUnsigned, 2, of_two<Max>},
    {"llmin", kLong, kLong, 2, of_two<Min>},
    {"llmax", kLong, kLong, 2, of_two<Max>},
    {"ullmin", kUnsignedLong, kUnsignedLong, 2, of_two<Min>},
    {"ullmax", kUnsignedLong, kUnsignedLong, 2, of_two<Max>},
    {"labs", "long", "long", 1, magnitude},
    {"llabs", kLong, kLong, 1, magnitude},
    {"hash", kUnsigned, kInt, 1, of_one<Hash>},
    {"__popc", kUnsigned, kInt, 1, of_one<PopCount>},
    {"__popcll", kUnsignedLong, kInt, 1, of_one<PopCount>},
    {"__clz", kUnsigned, kInt, 1, of_one<LeadingZeros>},
    {"__clzll", kUnsignedLong, kInt, 1, of_one<LeadingZeros>},
    {"__ffs", kUnsigned, kInt, 1, first_set},
    {"__ffsll", kUnsignedLong, kInt, 1, first_set},
    {"__brev", kUnsigned, kUnsigned, 1, of_one<ReverseBits>},
    {"__brevll", kUnsignedLong, kUnsignedLong, 1, of_one<ReverseBits>},
    {"__mul24", kInt, kInt, 2, product_of_24_bits},
    {"__umul24", kUnsigned, kUnsigned, 2, product_of_24_bits},
    {"__mulhi", kInt, kInt, 2, high_product},
    {"__umulhi", kUnsigned, kUnsigned, 2, high_product},
    {"__mul64hi", kLong, kLong, 2, high_product_of_64_bits},
    {"__umul64hi", kUnsignedLong, kUnsignedLong, 2, high_product_of_64_bits},
    {"__hadd", kInt, kInt, 2, average<0>},
    {"__rhadd", kInt, kInt, 2, average<1>},
    {"__uhadd", kUnsigned, kUnsigned, 2, average<0>},
    {"__urhadd", kUnsigned, kUnsigned, 2, average<1>},
    {"__sad", kInt, kUnsigned, 3, distance_plus},
    {"__usad", kUnsigned, kUnsigned, 3, distance_plus},
    {"__funnelshift_l", kUnsigned, kUnsigned, 3, funnel<ShiftLeft, false>},
    {"__funnelshift_lc", kUnsigned, kUnsigned, 3, funnel<ShiftLeft, true>},
    {"__funnelshift_r", kUnsigned, kUnsigned, 3, funnel<ShiftRight, false>},
    {"__funnelshift_rc", kUnsigned, kUnsigned, 3, funnel<ShiftRight, true>},
    {"__byte_perm", kUnsigned, kUnsigned, 3, permuted_bytes},
};

}  // namespace

Operand IntegerFunction::build(Builder& builder, Scalar type, std::span<const Operand> operands,
                               Scalar result_type) const {
  Steps made(builder, type, operands);
  const Operand value = steps(made);
  return builder.resize(value, made.type(), result_type);
}

std::span<const IntegerFunction> integer_functions() { return kIntegerFunctions; }

const IntegerFunction* find_integer_function(std::string_view name) {
  const auto* found = std::ranges::find(kIntegerFunctions, name, &IntegerFunction::name);
  return found == std::end(kIntegerFunctions) ? nullptr : found;
}

}  // namespace warpline::pattern
