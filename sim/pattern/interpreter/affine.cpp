#include "sim/pattern/interpreter/affine.h"

#include <bit>

namespace warpline::pattern {
namespace {

bool compare_ranges(Operator op, const Exact& a, const Exact& b, Affine& out) {
  const bool below = a.high < b.low;
  const bool above = a.low > b.high;
  const bool at_most = a.high <= b.low;
  const bool at_least = a.low >= b.high;
  switch (op) {
    case Operator::Less:
      out = {below};
      return below || at_least;
    case Operator::LessEqual:
      out = {at_most};
      return at_most || above;
    case Operator::Equal:
    case Operator::NotEqual:
      out = {op == Operator::NotEqual};
      return below || above;
    default:
      out = (op == Operator::Min) == at_most ? a.affine() : b.affine();
      return at_most || at_least;
  }
}

// The result stays affine where all lanes have the same quotient.
bool divide_range(bool wants_quotient, const Exact& a, std::int64_t divisor, Affine& out) {
  if (a.low < 0 || divisor <= 0) return false;
  const auto bits = static_cast<std::uint64_t>(divisor);
  const std::int64_t quotient = std::has_single_bit(bits) ? a.low >> std::countr_zero(bits) : a.low / divisor;
  out = wants_quotient ? Affine{static_cast<std::uint64_t>(quotient)} : a.affine() - Affine{quotient * bits};
  return a.high - quotient * divisor < divisor;
}

}  // namespace

bool compute_affine(Operator op, Scalar type, const Affine& a, const Affine& b, const WarpShape& shape, Affine& out) {
  if (op == Operator::Multiply) {
    out = b.is_uniform() ? a * b.base : b * a.base;
    return a.is_uniform() || b.is_uniform();
  }
  if (a.is_uniform() && b.is_uniform()) {
    out = {fold(op, type, a.base, b.base)};
    return true;
  }
  if (op == Operator::ShiftLeft) {
    out = a * fold(op, type, 1, b.base);
    return b.is_uniform();
  }
  Exact x;
  Exact y;
  if (!make_exact(a, type, shape, x) || !make_exact(b, type, shape, y)) return false;
  if (op >= Operator::Min && op <= Operator::LessEqual) return compare_ranges(op, x, y, out);
  if (!b.is_uniform()) return false;
  if (is_division(op)) return divide_range(op == Operator::Divide, x, y.base, out);
  if (op == Operator::ShiftRight) return y.base >= 0 && y.base < 31 && divide_range(true, x, 1 << y.base, out);
  return op == Operator::And && std::has_single_bit(static_cast<std::uint64_t>(y.base) + 1) &&
         divide_range(false, x, y.base + 1, out);
}

}  // namespace warpline::pattern
