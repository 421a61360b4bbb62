// OpenCL's vector literals, such as (float4)(a, v.xy, 0), and its ways to pick components, such as v.s0 and v.wzyx.
#include <algorithm>

#include "sim/base/text.h"
#include "sim/pattern/lowering/lowering.h"

namespace warpline::pattern {
namespace {

// Empty if that is no choice of components.
std::vector<std::size_t> components_named(const std::string& name, std::size_t count) {
  std::vector<std::size_t> picked;
  if (name == "lo" || name == "hi" || name == "even" || name == "odd") {
    const std::size_t half = (count + 1) / 2;
    for (std::size_t i = 0; i < half; ++i)
      picked.push_back(name == "lo" ? i : name == "hi" ? half + i : name == "even" ? 2 * i : 2 * i + 1);
  } else {
    const bool is_numbered = name.size() > 1 && (name[0] == 's' || name[0] == 'S');
    const std::string_view letters = is_numbered ? "0123456789abcdef" : "xyzw";
    for (const char letter : is_numbered ? to_lower(name.substr(1)) : name) picked.push_back(letters.find(letter));
  }
  if (std::ranges::any_of(picked, [count](std::size_t index) { return index >= count; })) picked.clear();
  return picked;
}

void collect_items(const Expr& expr, std::vector<const Expr*>& items) {
  if (expr.kind != Expr::Kind::Binary || expr.text != ",") return items.push_back(&expr);
  collect_items(expr.operands[0], items);
  items.push_back(&expr.operands[1]);
}

}  // namespace

std::vector<std::size_t> Lowering::components_of(const Type* type, const Expr& member) const {
  if (source_.dialect() != Dialect::OpenCl || type->form != Type::Form::Vector) return {};
  return components_named(member.text, type->members.size());
}

const Type* Lowering::swizzle_type(const Type* vector, const Expr& member) const {
  const std::size_t count = components_of(vector, member).size();
  if (count < 2) return nullptr;
  const Type* type = types_.vector_of(vector->element, count);
  if (type == nullptr) source_.fail_at(member.at, "no vector has {} components; pick 2, 3, 4, 8 or 16", count);
  return type;
}

Value Lowering::swizzled(const Value& vector, const Expr& member) const {
  Value result{swizzle_type(vector.type, member)};
  for (const std::size_t index : components_of(vector.type, member)) result.cells.push_back(vector.cells[index]);
  return result;
}

std::optional<Value> Lowering::assign_to_swizzle(const Expr& assignment) {
  const Expr& member = assignment.operands[0];
  constexpr std::size_t kLongestVector = 16;
  if (source_.dialect() != Dialect::OpenCl || member.kind != Expr::Kind::Member ||
      components_named(member.text, kLongestVector).size() < 2 ||
      swizzle_type(type_without_evaluating(member.operands[0]), member) == nullptr) {
    return std::nullopt;
  }
  Value value = evaluate(assignment.operands[1]);
  Place vector = place(member.operands[0]);
  vector.expr = &member;
  const Type* type = swizzle_type(vector.type, member);
  Value before;
  if (!assignment.text.empty()) {
    before = swizzled(load(vector), member);
    value = binary(operator_of(assignment), before, value, assignment.at);
  }
  value = convert(value, type, assignment.at);
  const std::vector<std::size_t> components = components_of(vector.type, member);
  for (std::size_t i = 0; i < components.size(); ++i)
    store(member_place(vector, vector.type->members[components[i]]), {type->element, {value.cells[i]}});
  return assignment.kind == Expr::Kind::Postfix ? before : value;
}

std::optional<Value> Lowering::vector_literal(const Expr& cast) {
  if (source_.dialect() != Dialect::OpenCl) return std::nullopt;
  const Type* type = resolve(cast.type);
  std::vector<const Expr*> items;
  collect_items(cast.operands[0], items);
  if (type->form != Type::Form::Vector || items.size() == 1) return std::nullopt;
  Value result{type};
  for (const Expr* item : items) {
    const Value value = evaluate(*item);
    if (value.type->form != Type::Form::Vector) {
      result.cells.push_back(convert(value, type->element, item->at).cells[0]);
      continue;
    }
    for (const Cell& cell : value.cells)
      result.cells.push_back(convert({value.type->element, {cell}}, type->element, item->at).cells[0]);
  }
  if (result.cells.size() != type->members.size()) {
    source_.fail_at(cast.at, "a {} has {} components, and this gives {}; give all of them, or one for all", type->name,
                    type->members.size(), result.cells.size());
  }
  return result;
}

}  // namespace warpline::pattern
