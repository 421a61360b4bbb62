#include <bit>

#include "sim/base/text.h"
#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/lowering/passes.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

// `part` lies so many bytes into `whole`, or somewhere in it if that is not known.
void inherit_alignment(const Place& whole, std::optional<Bytes> offset, Place& part) {
  const Bytes outer = std::max(whole.alignment, whole.type->alignment);
  part.object_alignment = std::max(whole.object_alignment, outer);
  part.alignment = offset ? Bytes{1} << std::countr_zero(outer | *offset) : 0;
}

}  // namespace

bool Lowering::is_place(const Expr& expr) const {
  const Symbol* symbol = expr.kind == Expr::Kind::Name ? find(expr.text, expr.keys, expr.at) : nullptr;
  return (symbol != nullptr && symbol->place.type != nullptr) || expr.kind == Expr::Kind::Index ||
         (expr.kind == Expr::Kind::Unary && expr.text == "*") ||
         (expr.kind == Expr::Kind::Cast && expr.type.is_reference) ||
         (expr.kind == Expr::Kind::Member && is_place(expr.operands[0]));
}

// A value that is no place is put in a variable of its own.
Place Lowering::place(const Expr& expr) {
  const NestingGuard guard(nesting_, kMaxLoweringDepth, source_, expr.at);
  if (expr.kind == Expr::Kind::Index) return element(expr);
  if (!is_place(expr)) return variable_holding(&expr, "", evaluate(expr), expr.at);
  if (expr.kind == Expr::Kind::Unary) return pointee(evaluate(expr.operands[0]), expr);
  Place result = expr.kind == Expr::Kind::Name ? find(expr.text, expr.keys, expr.at)->place : place(expr.operands[0]);
  result.expr = &expr;
  if (expr.kind == Expr::Kind::Cast) result.type = resolve(expr.type);
  if (expr.kind != Expr::Kind::Member) return result;
  if (swizzle_type(result.type, expr) == nullptr) return member_place(result, member_of(result.type, expr));
  Place copy = variable_holding(&expr, source_.excerpt(expr.begin, expr.end), swizzled(load(result), expr), expr.at);
  copy.address.target->is_const = true;  // a store to it would be lost
  copy.expr = &expr;
  return copy;
}

Place Lowering::member_place(const Place& whole, const Type::Member& member) {
  Place part = whole;
  inherit_alignment(whole, member.offset, part);
  part.type = member.type;
  part.address =
      advanced(whole.address, integer(static_cast<std::int64_t>(member.offset), Scalar::Long), 1, whole.expr->at);
  return part;
}

Place Lowering::element(const Expr& expr, bool is_accessed) {
  const Expr& container = expr.operands[0];
  std::optional<Place> outer;
  if (is_place(container)) {
    const bool goes_deeper = !is_accessed && container.kind == Expr::Kind::Index;
    outer = goes_deeper ? element(container, false) : place(container);
  }
  Place result = pointee(outer ? load(*outer) : evaluate(container), expr);
  const Value index = evaluate(expr.operands[1]);
  result.address =
      advanced(result.address, index, static_cast<std::int64_t>(result.type->size), expr.operands[1].begin);
  if (outer && outer->type->is_array()) {
    const bool is_fixed = module_.is_literal(index.operand());
    inherit_alignment(
        *outer, is_fixed ? std::optional(module_.constant(index.operand()).bits * result.type->size) : std::nullopt,
        result);
  }

  // An access checks the whole array's bounds, which a row can overrun unnoticed.
  const Object& object = *result.address.target;
  if (outer && outer->type->is_array() && (outer->type != object.type || !is_accessed) && outer->type->size != 0 &&
      object.space != Space::None && !builder_.mode.ghost) {
    const auto extent = static_cast<std::int64_t>(outer->type->size / result.type->size);
    if (!builder_.is_below(index.operand(), extent)) {
      builder_.emit({.code = Code::CheckIndex,
                     .type = index.type->scalar,
                     .a = index.operand(),
                     .number = extent,
                     .detail = object.array,
                     .at = expr.operands[1].begin});
    }
  }
  return result;
}

Place Lowering::pointee(const Value& pointer, const Expr& expr) {
  if (!pointer.type->is_pointer()) {
    source_.fail_at(expr.at, "a value of type {} is not an array or pointer; remove an index or '*'",
                    pointer.type->name);
  }
  if (pointer.type->element->size == 0) source_.fail_at(expr.at, "cast this pointer to a type that has a size");
  if (pointer.cells[0].target == nullptr) source_.fail_at(expr.at, "this pointer is null; set it to an array first");
  return {pointer.type->element, pointer.cells[0], pointer.type->is_volatile, &expr};
}

const Type::Member& Lowering::member_of(const Type* type, const Expr& expr) const {
  if (const std::vector<std::size_t> picked = components_of(type, expr); picked.size() == 1)
    return type->members[picked.front()];
  std::vector<std::string> names;
  for (const Type::Member& member : type->members) {
    if (member.name == expr.text) return member;
    names.push_back(member.name);
  }
  source_.fail_at(
      expr.at, "{} has no member '{}'; {}", type->name, expr.text,
      names.empty() ? "only vectors and structures have members" : "it has " + shorten(join(names, ", "), 200));
}

Value Lowering::address_of(const Place& place) {
  return {types_.pointer_to(place.type, place.is_volatile), {place.address}};
}

Operand Lowering::offset_of(const Cell& address) {
  if (address.index == 0) return address.value;
  // A GPU scales and adds an index in one instruction.
  const Builder::Mode outer = builder_.mode;
  builder_.mode.free = true;
  const Operand index = builder_.resize(address.index, address.index_type, Scalar::Long);
  const Operand bytes =
      builder_.compute(Operator::Multiply, Scalar::Long, index, builder_.constant(Scalar::Long, address.scale));
  const Operand offset = builder_.compute(Operator::Add, Scalar::Long, address.value, bytes);
  builder_.mode = outer;
  return offset;
}

Cell Lowering::advanced(Cell address, const Value& index, std::int64_t scale, Position at) {
  if (index.type->form == Type::Form::Real) fail_opaque(module_, at, "index", "a floating-point value");
  if (index.type->form == Type::Form::Vector)
    source_.fail_at(at, "an index must be an integer; take a component, as in v.x");
  if (!index.type->is_integer()) source_.fail_at(at, "an index must be an integer, not {}", index.type->name);
  Cell moved = address;
  moved.index = index.operand();
  moved.index_type = index.type->scalar;
  moved.scale = scale;
  if (builder_.known(moved.index)) {
    address.value = offset_of(moved);
    return address;
  }
  moved.value = offset_of(address);
  return moved;
}

Value Lowering::load(const Place& place, AccessStyle style) {
  if (place.type->is_array()) return {types_.pointer_to(place.type->element, place.is_volatile), {place.address}};
  check_copyable(place.type, place.expr->at);
  return place.address.target->space == Space::None ? read_registers(place) : read_memory(place, style);
}

void Lowering::store(const Place& place, const Value& value, AccessStyle style) {
  const Object& object = *place.address.target;
  if (object.is_const || object.space == Space::Constant || place.address.provenance.is_read_only) {
    source_.fail_at(place.expr->begin, "'{}' is constant here and cannot be changed; use a variable", object.name);
  }
  check_copyable(place.type, place.expr->at);
  object.space == Space::None ? write_registers(place, value) : write_memory(place, value, style);
}

}  // namespace warpline::pattern
