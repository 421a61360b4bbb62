#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "sim/pattern/lowering/lowering.h"

namespace warpline::pattern {
namespace {

std::optional<double> fold_real(Operator op, double a, double b) {
  switch (op) {
    case Operator::Add:
      return a + b;
    case Operator::Subtract:
      return a - b;
    case Operator::Multiply:
      return a * b;
    case Operator::Divide:
      return b == 0 ? std::nullopt : std::optional(a / b);
    case Operator::Min:
      return std::fmin(a, b);
    case Operator::Max:
      return std::fmax(a, b);
    case Operator::Equal:
      return a == b;
    case Operator::NotEqual:
      return a != b;
    case Operator::Less:
      return a < b;
    case Operator::LessEqual:
      return a <= b;
    default:
      return std::nullopt;
  }
}

bool holds_numbers(const Type* type) { return type->is_number() || type->form == Type::Form::Vector; }

// A component of a vector, or a number itself.
Value component(const Value& value, std::size_t index) {
  return value.type->is_number() ? value : Value{value.type->element, {value.cells[index]}};
}

}  // namespace

Value Lowering::integer(std::int64_t value, Scalar type) {
  return number(types_.of(type), builder_.constant(type, value));
}

Value Lowering::real(const Type* type, double value) {
  if (type->scalar == Scalar::Float && std::abs(value) <= std::numeric_limits<float>::max()) {
    value = static_cast<float>(value);
  }
  return number(type, builder_.constant(type->scalar, std::bit_cast<std::uint64_t>(value)));
}

// A run with values needs `x * (1 / 9.81f)` to be `x / 9.81f`, which the rounded number is not.
Value Lowering::with_formula(Value folded, Operator op, Operand a, Operand b) {
  if (!module_.keeps_written) return folded;
  const Constant plain = module_.constant(folded.operand());
  module_.constants.push_back({.type = plain.type, .bits = plain.bits, .op = op, .a = a, .b = b});
  folded.cells[0].value = -static_cast<Operand>(module_.constants.size());
  return folded;
}

Value Lowering::zero(const Type* type, Position at) {
  check_copyable(type, at);
  Value value{type};
  for (const Leaf& leaf : leaves_of(type)) {
    value.cells.push_back({builder_.constant(leaf.type->scalar, leaf.type->is_pointer() ? kNullOffset : 0)});
  }
  return value;
}

std::optional<double> Lowering::known_real(const Value& value) const {
  if (!value.type->is_number() || value.operand() >= 0) return std::nullopt;
  const std::uint64_t bits = module_.constant(value.operand()).bits;
  if (!value.type->is_integer()) return std::bit_cast<double>(bits);
  if (value.type->scalar == Scalar::UnsignedLong) return static_cast<double>(bits);
  return static_cast<double>(number_in(value.type->scalar, bits));
}

Operand Lowering::with_meaning(Operand mixed, Meaning meaning) {
  if (module_.keeps_written && kernel_ != nullptr) kernel_->written.meanings[mixed] = std::move(meaning);
  return mixed;
}

// Data of `type` that depends on all the inputs; component by component where they have as many.
Value Lowering::opaque(const Type* type, std::span<const Value> inputs, unsigned cost, Position at,
                       std::uint32_t detail, std::string_view function) {
  const std::vector<Leaf> leaves = leaves_of(type);
  const bool works_on_each =
      std::ranges::any_of(inputs, [&](const Value& input) { return input.cells.size() == leaves.size(); });
  Value result{type};
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    std::vector<Operand> operands;
    for (const Value& input : inputs) {
      for (std::size_t k = 0; k < input.cells.size(); ++k) {
        if (k == i || input.cells.size() != leaves.size()) operands.push_back(input.cells[k].value);
      }
    }
    Meaning meaning{std::string(function), operands, leaves[i].type->size,
                    works_on_each ? 0 : static_cast<std::uint32_t>(i)};
    operands.resize(std::max<std::size_t>(operands.size(), 2));
    Operand mixed = operands[0];
    for (std::size_t k = 1; k < operands.size(); ++k) {
      mixed = builder_.mix(leaves[i].type->scalar, mixed, operands[k], at, k + 1 == operands.size() ? cost : 0,
                           Operator::Add, detail);
    }
    result.cells.push_back({with_meaning(mixed, std::move(meaning))});
  }
  return result;
}

Operand Lowering::convert_number(const Value& value, const Type* to, Position at) {
  const Type* from = value.type;
  if (to->name == "bool") return truth(value, at);
  if (!from->is_integer() || !to->is_integer()) {
    const std::optional<double> known = known_real(value);
    if (known && from->is_integer()) return real(to, *known).operand();
    if (known && !to->is_integer()) return with_formula(real(to, *known), Operator::Add, value.operand(), 0).operand();
    if (known && std::abs(*known) < 0x1p63) {
      return convert_number(integer(static_cast<std::int64_t>(*known), Scalar::Long), to, at);
    }
    return with_meaning(builder_.mix(to->scalar, value.operand(), 0, at),
                        {kConversion, {value.operand()}, to->size, 0, from->scalar});
  }
  const Operand resized = builder_.resize(value.operand(), from->scalar, to->scalar);
  if (to->size >= 4 || (from->size < to->size && (to->is_signed || !from->is_signed))) return resized;
  const auto bits = static_cast<std::int64_t>(to->size * 8);
  if (!to->is_signed) return builder_.compute(Operator::And, Scalar::Int, resized, integer((1 << bits) - 1).operand());
  const Operand spare = integer(32 - bits).operand();
  return builder_.compute(Operator::ShiftRight, Scalar::Int,
                          builder_.compute(Operator::ShiftLeft, Scalar::Unsigned, resized, spare), spare);
}

Value Lowering::convert(const Value& value, const Type* to, Position at) {
  const Type* from = value.type;
  if (from == to) return value;
  if (to->form == Type::Form::Void) return {to};
  if (from->is_number() && to->is_number()) return number(to, convert_number(value, to, at));
  if (from->is_pointer() && to->is_pointer()) return {to, value.cells};
  if (from->is_pointer() && to->name == "bool") return number(to, truth(value, at));
  // Arrays start on 2 MiB boundaries, so the offset serves for tests of alignment.
  if (from->is_pointer() && to->is_integer())
    return convert(number(types_.of(Scalar::Long), offset_of(value.cells[0])), to, at);
  if (to->is_pointer() && from->is_integer() && builder_.known(value.operand()) == 0) return zero(to, at);
  if (!holds_numbers(from) || !holds_numbers(to)) {
    source_.fail_at(at, "a value of type {} cannot become {}; use matching types", from->name, to->name);
  }
  if (!from->is_number() && from->members.size() != to->members.size()) return opaque(to, {&value, 1}, 1, at);
  Value result{to};
  for (std::size_t i = 0; i < to->members.size(); ++i) {
    const bool is_left_out = i > 0 && from->is_number() && to->name == "dim3";
    result.cells.push_back(convert(is_left_out ? integer(1) : component(value, i), to->element, at).cells[0]);
  }
  return result;
}

// 0 or 1.
Operand Lowering::truth(const Value& value, Position at) {
  if (value.type->name == "bool") return value.operand();
  if (!value.type->is_leaf())
    source_.fail_at(at, "a value of type {} is no condition; compare numbers", value.type->name);
  if (const auto known = known_real(value); known && !value.type->is_integer()) return integer(*known != 0).operand();
  return binary(*find_binary_operator("!="), value, zero(value.type, at), at).operand();
}

Operand Lowering::negation(Operand condition) {
  const bool was_free = std::exchange(builder_.mode.free, true);
  const Operand result = builder_.compute(Operator::Equal, Scalar::Int, condition, integer(0).operand());
  builder_.mode.free = was_free;
  return result;
}

// OpenCL takes a shift modulo the width, which costs a GPU nothing.
Operand Lowering::wrapped_shift(Operand count, Scalar type) {
  const bool was_free = std::exchange(builder_.mode.free, true);
  const Operand result = builder_.compute(Operator::And, type, count, builder_.constant(type, is_wide(type) ? 63 : 31));
  builder_.mode.free = was_free;
  return result;
}

Value Lowering::binary(const BinaryOperator& op, const Value& left, const Value& right, Position at) {
  const Value& a = op.swapped ? right : left;
  const Value& b = op.swapped ? left : right;
  if (a.type->is_pointer() || b.type->is_pointer()) return pointer_arithmetic(op.op, a, b, at);
  if (!holds_numbers(a.type) || !holds_numbers(b.type)) {
    source_.unsupported(at, fmt::format("'{}' between {} and {}", op.spelling, left.type->name, right.type->name));
  }
  const Type* type = types_.common(a.type, b.type);
  if (type->is_number()) return arithmetic(op.op, a, b, at);
  if (kernel_ != nullptr && parser_.has_function({fmt::format("operator{}", op.spelling)})) {
    kernel_->note(fmt::format(
        "The file's own operator{} is not run: on vectors it is taken to work component by component.", op.spelling));
  }
  if (is_comparison(op.op)) {
    return number(types_.find("bool"), truth(opaque(types_.of(Scalar::Int), std::array{a, b}, 1, at), at));
  }
  const Value x = convert(a, type, at);
  const Value y = convert(b, type, at);
  Value result{type};
  for (std::size_t i = 0; i < x.cells.size(); ++i) {
    result.cells.push_back(
        convert(arithmetic(op.op, component(x, i), component(y, i), at), type->element, at).cells[0]);
  }
  return result;
}

Value Lowering::arithmetic(Operator op, const Value& left, const Value& right, Position at) {
  const bool shifts = op == Operator::ShiftLeft || op == Operator::ShiftRight;
  const Type* type =
      shifts && right.type->is_integer() ? types_.promoted(left.type) : types_.common(left.type, right.type);
  const Type* result_type = is_comparison(op) ? types_.find("bool") : type;
  const Value a = convert(left, type, at);
  Value b = convert(right, type, at);
  if (type->is_integer()) {
    if (shifts && source_.dialect() == Dialect::OpenCl) b.cells[0].value = wrapped_shift(b.operand(), type->scalar);
    const Operand result = builder_.compute(op, type->scalar, a.operand(), b.operand(), at);
    return number(result_type, builder_.resize(result, type->scalar, result_type->scalar));
  }
  const std::optional<double> x = known_real(a);
  const std::optional<double> y = known_real(b);
  if (const auto folded = x && y ? fold_real(op, *x, *y) : std::nullopt) {
    if (is_comparison(op)) return number(result_type, integer(*folded != 0).operand());
    if (op == Operator::Min || op == Operator::Max) return *folded == *x ? a : b;
    return with_formula(real(type, *folded), op, a.operand(), b.operand());
  }
  constexpr unsigned kDivisionCost = 8;
  return number(result_type, builder_.mix(result_type->scalar, a.operand(), b.operand(), at,
                                          is_division(op) ? kDivisionCost : 1, op));
}

Value Lowering::pointer_arithmetic(Operator op, const Value& left, const Value& right, Position at) {
  const Value& pointer = left.type->is_pointer() ? left : right;
  const Value& other = left.type->is_pointer() ? right : left;
  const auto step = static_cast<std::int64_t>(std::max<Bytes>(pointer.type->element->size, 1));
  if (!other.type->is_pointer() && (op == Operator::Add || (op == Operator::Subtract && &pointer == &left))) {
    return {pointer.type, {advanced(pointer.cells[0], other, op == Operator::Add ? step : -step, at)}};
  }
  if (!is_comparison(op) && (op != Operator::Subtract || !other.type->is_pointer())) {
    source_.fail_at(at, "an array or pointer can only be indexed, added to or compared; is an [index] missing?");
  }
  const Cell a = convert(left, pointer.type, at).cells[0];
  const Cell b = convert(right, pointer.type, at).cells[0];
  if (a.target != nullptr && b.target != nullptr && a.target != b.target) {
    if (op != Operator::Equal && op != Operator::NotEqual) source_.unsupported(at, "the distance between two arrays");
    return number(types_.find("bool"), integer(op == Operator::NotEqual).operand());
  }
  const Type* offset = types_.of(Scalar::Long);
  const Value first = number(offset, offset_of(a));
  Value result = arithmetic(op, first, number(offset, offset_of(b)), at);
  return is_comparison(op) ? result : arithmetic(Operator::Divide, result, integer(step), at);
}

}  // namespace warpline::pattern
