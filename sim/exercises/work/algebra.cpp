#include "sim/exercises/work/algebra.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace warpline::exercises {
namespace {

using pattern::Operator;
using pattern::Scalar;

constexpr std::size_t kMostGroups = 2'000'000;
constexpr std::uint64_t kStepsToInvert = 16;
constexpr field::Member kRealLessInteger = 0x1234'5678'9abc'def1;  // of the same bits

Number made_from(const Number& a, const Number& b, bool is_real) {
  return {.first = std::min(a.first, b.first),
          .last = std::max(a.last, b.last),
          .form = Number::Form::Data,
          .is_real = is_real,
          .precision = std::max(a.precision, b.precision)};
}

// Whether it leaves the other operand as it is, as the value that a search for a maximum starts from.
bool is_neutral(Operator op, const Number& value) {
  using Int = std::numeric_limits<std::int32_t>;
  static const field::Member kHighest = field::of_real(std::numeric_limits<double>::infinity());
  if (value.form == Number::Form::Data)
    return value.bits == (op == Operator::Min ? kHighest : field::subtract(0, kHighest));
  const auto known = static_cast<std::int64_t>(value.bits);
  return value.is_known() && known == (op == Operator::Min   ? Int::max()
                                       : op == Operator::Max ? Int::min()
                                       : op == Operator::And ? -1
                                                             : 0);
}

}  // namespace

field::Member Algebra::member(const Number& value) {
  if (value.form == Number::Form::Data) return value.bits;
  return value.is_known() ? field::of_integer(static_cast<std::int64_t>(value.bits)) : value_of_group(value.bits);
}

// A hash of the set of its members, so that neither their order nor a repeat matters, but a missing one does.
field::Member Algebra::value_of_group(std::size_t index) {
  if (groups_[index].value != field::kPrime) return groups_[index].value;
  ++visits_;
  std::vector<field::Member> members;
  for (std::vector<Operand> open = {{index, true}}; !open.empty();) {
    const Operand next = open.back();
    open.pop_back();
    budget_.spend(1);
    if (!next.is_group) {
      members.push_back(next.bits);
    } else if (Group& group = groups_[next.bits]; std::exchange(group.visit, visits_) != visits_) {
      open.insert(open.end(), {group.left, group.right});
    }
  }
  std::sort(members.begin(), members.end());
  members.erase(std::unique(members.begin(), members.end()), members.end());
  auto value = static_cast<field::Member>(groups_[index].op);
  for (const field::Member one : members) value = field::hash(value, one);
  return groups_[index].value = members.size() == 1 ? members.front() : value;
}

Number Algebra::group(Operator op, const Number& a, const Number& b, Number result) {
  if (is_neutral(op, a)) return b;
  if (is_neutral(op, b)) return a;
  const auto operand = [&](const Number& value) {
    const bool joins = value.form == Number::Form::Group && groups_[value.bits].op == op;
    return Operand{joins ? value.bits : member(value), joins};
  };
  if (groups_.size() == kMostGroups) budget_.run_out();
  groups_.push_back({op, operand(a), operand(b)});
  result.form = Number::Form::Group;
  result.bits = groups_.size() - 1;
  return result;
}

field::Member Algebra::quotient(field::Member a, field::Member b) {
  if (b != divisor_) {
    budget_.spend(kStepsToInvert);
    divisor_ = b;
    inverse_ = field::inverse(b);
  }
  return field::multiply(a, inverse_);
}

Number Algebra::compute(Operator op, Scalar type, const Number& a, const Number& b) {
  const bool is_real = !is_integer(type);
  if (!is_real && a.is_known() && b.is_known())
    return Number::known(number_in(is_wide(type) ? Scalar::Long : Scalar::Int, fold(op, type, a.bits, b.bits)));
  Number result = made_from(a, b, is_real && !is_comparison(op));
  if (op == Operator::Min || op == Operator::Max || op == Operator::And || op == Operator::Or)
    return group(op, a, b, result);
  field::Member x = member(a);
  field::Member y = member(b);
  if (op == Operator::Add) {
    result.bits = field::add(x, y);
  } else if (op == Operator::Subtract) {
    result.bits = field::subtract(x, y);
  } else if (op == Operator::Multiply) {
    result.bits = field::multiply(x, y);
  } else if (op == Operator::Divide && is_real) {
    result.bits = quotient(x, y);
  } else if (op == Operator::ShiftLeft && b.is_known() && b.bits < 32) {
    result.bits = field::multiply(x, field::Member{1} << b.bits);
  } else if (op == Operator::Xor) {
    result.bits = field::reduced(x ^ y);
  } else {
    if ((op == Operator::Equal || op == Operator::NotEqual) && x > y) std::swap(x, y);
    result.bits = field::hash(field::hash(static_cast<std::uint64_t>(op), x), y);
  }
  return result;
}

Number Algebra::call(std::uint64_t function, std::span<const Number> arguments, bool is_real) {
  Number result = made_from({}, {}, is_real);
  for (const Number& argument : arguments) {
    function = field::hash(function, member(argument));
    result = made_from(result, argument, is_real);
  }
  result.bits = field::reduced(function);
  return result;
}

Number Algebra::convert(const Number& value, Scalar from, Scalar to, unsigned size) {
  Number result = value;
  if (value.is_known()) {
    const std::int64_t integer = number_in(from, value.bits);
    if (is_integer(to)) return Number::known(number_in(is_wide(to) ? Scalar::Long : Scalar::Int, integer));
    result.form = Number::Form::Data;
    result.bits = field::of_integer(integer);
  }
  if (value.is_real && is_integer(to)) result = call(field::kTruncation, {&value, 1}, false);
  if (size < result.precision) {
    result = call(field::hash(field::kNarrowing, size), {&result, 1}, false);
    result.precision = static_cast<std::uint8_t>(size);
  }
  result.is_real = !is_integer(to);
  return result;
}

Number Algebra::reinterpret(const Number& value, bool as_real) {
  if (value.is_real == as_real) return value;
  Number result = value;
  const field::Member bits = member(value);
  result.form = Number::Form::Data;
  result.is_real = as_real;
  result.bits = bits == 0 ? 0 : as_real ? field::add(bits, kRealLessInteger) : field::subtract(bits, kRealLessInteger);
  return result;
}

Number Algebra::settled(Number value) {
  if (value.form != Number::Form::Group) return value;
  value.bits = member(value);
  value.form = Number::Form::Data;
  return value;
}

bool Algebra::same(const Number& a, const Number& b) {
  return a.size == b.size && a.piece == b.piece && member(a) == member(reinterpret(b, a.is_real));
}

}  // namespace warpline::exercises
