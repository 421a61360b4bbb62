#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/exercises/work/budget.h"
#include "sim/exercises/work/field.h"
#include "sim/pattern/syntax/arithmetic.h"

namespace warpline::exercises {

// Names one element of the starting code's arrays; see Inputs.
using InputId = std::uint32_t;

// The integer types that are narrower than the registers which hold them.
enum class Narrow : std::uint8_t { No, Char, UnsignedChar, Short, UnsignedShort };

constexpr Narrow narrow_type(std::uint64_t size, bool is_signed) {
  if (size == 1) return is_signed ? Narrow::Char : Narrow::UnsignedChar;
  if (size == 2) return is_signed ? Narrow::Short : Narrow::UnsignedShort;
  return Narrow::No;
}

// The value of a variable or an element, in one thread.
struct Number {
  enum class Form : std::uint8_t {
    Known,  // an integer that no input decides
    Data,   // a member of the field
    Group,  // a minimum, maximum, & or | of several, by its index in the Algebra that made it
  };

  std::uint64_t bits = 0;
  // The first and the last input that it comes from, to say why it is wrong. `last` is 0 if there is none.
  InputId first = ~InputId{0};
  InputId last = 0;
  Form form = Form::Known;
  bool is_real = false;
  std::uint8_t precision = 0;  // bytes of the widest input; a narrower type changes the value
  Narrow fits = Narrow::No;    // a conversion to this type leaves it as it is
  // In memory: its bytes, and which of the cells that they take this is.
  std::uint8_t size = 0;
  std::uint8_t piece = 0;

  static Number known(std::uint64_t integer) { return {.bits = integer}; }
  static Number real(double value) { return {.bits = field::of_real(value), .form = Form::Data, .is_real = true}; }

  bool is_known() const { return form == Form::Known; }
};

// Works on Numbers so that results are equal if, and almost only if, their formulas are equal for real numbers.
class Algebra {
 public:
  explicit Algebra(Budget& budget) : budget_(budget) {}

  Number compute(pattern::Operator op, pattern::Scalar type, const Number& a, const Number& b);

  // Any other function: equal results need the same name and arguments.
  Number call(std::uint64_t function, std::span<const Number> arguments, bool is_real);

  Number convert(const Number& value, pattern::Scalar from, pattern::Scalar to, unsigned size);

  // The same bits, seen as the other kind of number.
  Number reinterpret(const Number& value, bool as_real);

  // In a form that needs this Algebra no longer.
  Number settled(Number value);

  // Whether they are the same bits in memory.
  bool same(const Number& a, const Number& b);

 private:
  struct Operand {
    std::uint64_t bits = 0;
    bool is_group = false;
  };
  struct Group {
    pattern::Operator op = pattern::Operator::Min;
    Operand left;
    Operand right;
    field::Member value = field::kPrime;  // until it is worked out
    std::uint32_t visit = 0;
  };

  field::Member member(const Number& value);
  field::Member value_of_group(std::size_t index);
  field::Member quotient(field::Member a, field::Member b);
  Number group(pattern::Operator op, const Number& a, const Number& b, Number result);

  Budget& budget_;
  std::vector<Group> groups_;
  std::uint32_t visits_ = 0;
  field::Member divisor_ = 1;  // the latest, and its inverse
  field::Member inverse_ = 1;
};

}  // namespace warpline::exercises
