#include <algorithm>

#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

Value Lowering::evaluate(const Expr& expr) {
  const NestingGuard guard(nesting_, kMaxLoweringDepth, source_, expr.at);
  spend(expr.at);
  if (is_place(expr)) return load(place(expr));
  switch (expr.kind) {
    case Expr::Kind::Integer:
      return number(expr.type.name.empty() ? types_.of(expr.scalar) : types_.find(expr.type.name),
                    builder_.constant(expr.scalar, expr.bits));
    case Expr::Kind::Real:
      return real(types_.of(expr.scalar), expr.real);
    case Expr::Kind::String:
      return number(types_.pointer_to(types_.find("char")), builder_.constant(Scalar::Long, 0));
    case Expr::Kind::Name:
      return builtin_variable(expr);
    case Expr::Kind::Unary:
      return unary(expr);
    case Expr::Kind::Binary:
      return infix(expr);
    case Expr::Kind::Assign:
    case Expr::Kind::Postfix:
      return assign(expr);
    case Expr::Kind::Conditional:
      return conditional(expr);
    case Expr::Kind::Call:
      return call(expr);
    case Expr::Kind::Member:
      return member(expr);
    case Expr::Kind::Cast:
      if (std::optional<Value> vector = vector_literal(expr)) return std::move(*vector);
      return initial_value(resolve(expr.type), expr.operands[0]);
    case Expr::Kind::SizeOf: {
      const Expr& operand = expr.operands[0];
      const Type* type = type_without_evaluating(operand);
      if (type->size == 0 || operand.kind == Expr::Kind::String ||
          (expr.text == "alignof" && operand.kind != Expr::Kind::Type)) {
        source_.fail_at(expr.at, "the {} this is not known here; give a type that has a size", expr.text);
      }
      return integer(static_cast<std::int64_t>(expr.text == "sizeof" ? type->size : type->alignment),
                     Scalar::UnsignedLong);
    }
    default:
      source_.fail_at(expr.at, "expected a value here; a list in braces needs a type, as in `float2{{x, y}}`");
  }
}

void Lowering::discard(const Expr& expr) {
  if (!expr.empty()) evaluate(expr);
}

bool Lowering::only_computes(const Expr& call) const {
  return !parser_.has_function(call.keys) &&
         (is_arithmetic_function(call.text) ||
          (source_.dialect() == Dialect::OpenCl && is_opencl_arithmetic_function(call.text)));
}

// Whether evaluating it in idle lanes too would go unnoticed.
bool Lowering::is_plain(const Expr& expr, bool may_assign) const {
  const Symbol* symbol = expr.kind == Expr::Kind::Name ? find(expr.text, expr.keys, expr.at) : nullptr;
  if (symbol != nullptr && symbol->place.type != nullptr) {
    return symbol->place.address.target->space == Space::None || symbol->place.type->is_array();
  }
  if (expr.kind == Expr::Kind::SizeOf) return true;
  if (expr.kind == Expr::Kind::Index || (expr.kind == Expr::Kind::Unary && expr.text == "*") ||
      (expr.kind == Expr::Kind::Cast && expr.type.is_reference) ||
      (expr.kind == Expr::Kind::Call && !only_computes(expr)) ||
      ((expr.kind == Expr::Kind::Assign || expr.kind == Expr::Kind::Postfix) && !may_assign)) {
    return false;
  }
  return std::all_of(expr.operands.begin(), expr.operands.end(),
                     [&](const Expr& operand) { return is_plain(operand, may_assign && expr.text == ","); });
}

Value Lowering::builtin_variable(const Expr& name) {
  const std::string text = name.text.substr(name.text.starts_with("::") ? 2 : 0);
  if (text == "true" || text == "false") return number(types_.find("bool"), integer(text == "true").operand());
  if (text == "warpSize") return integer(options_.warp_size);
  if (text == "nullptr" || text == "NULL") return zero(types_.pointer_to(types_.find("void")), name.at);
  if (const auto limit = library_constant(text)) return *limit;
  const bool is_index = text == "threadIdx" || text == "blockIdx";
  if (!is_index && text != "blockDim" && text != "gridDim") unknown("name", text, name.at, false);
  if (kernel_ == nullptr || builder_.mode.ghost) source_.fail_at(name.at, "{} has a value only inside a kernel", text);

  const bool in_block = text == "threadIdx" || text == "blockDim";
  const Dim3& size = in_block ? kernel_->launch.block : kernel_->launch.grid;
  auto which = static_cast<int>(in_block ? Builtin::ThreadX : Builtin::BlockX);
  Value value{types_.find("dim3")};
  for (const std::uint32_t extent : {size.x, size.y, size.z}) {
    value.cells.push_back({is_index && extent > 1
                               ? builder_.builtin(static_cast<Builtin>(which), Scalar::Unsigned, extent)
                               : builder_.constant(Scalar::Int, is_index ? 0 : extent, kernel_->is_pasted)});
    ++which;
  }
  return value;
}

Value Lowering::member(const Expr& expr) {
  const Value whole = evaluate(expr.operands[0]);
  if (swizzle_type(whole.type, expr) != nullptr) return swizzled(whole, expr);
  const Type::Member& member = member_of(whole.type, expr);
  if (member.type->is_array()) source_.fail_at(expr.at, "put the structure in a variable before indexing its array");
  const auto first = whole.cells.begin() + leaves_of(whole.type, 0, member.offset).size();
  return {member.type, {first, first + leaves_of(member.type).size()}};
}

Value Lowering::unary(const Expr& expr) {
  if (expr.text == "&") return address_of(place(expr.operands[0]));
  const Value value = evaluate(expr.operands[0]);
  if (expr.text == "!") return number(types_.find("bool"), negation(truth(value, expr.at)));
  if (expr.text == "~") return binary(*find_binary_operator("^"), value, integer(-1), expr.at);
  return binary(*find_binary_operator(expr.text), integer(0), value, expr.at);
}

Value Lowering::infix(const Expr& expr) {
  if (expr.text == "&&" || expr.text == "||") return logical(expr);
  const Value left = evaluate(expr.operands[0]);
  const Value right = evaluate(expr.operands[1]);
  return expr.text == "," ? right : binary(*find_binary_operator(expr.text), left, right, expr.at);
}

// Evaluates a plain expression in all lanes, though it may fault only where `condition` holds.
Value Lowering::guarded(const Expr& expr, Operand condition) {
  const Operand outer = builder_.mode.guard;
  const bool narrows = outer != 0 && builder_.known(condition) != 0;
  builder_.mode.guard = !narrows                     ? condition
                        : builder_.known(outer) == 0 ? outer
                                                     : builder_.compute(Operator::And, Scalar::Int, outer, condition);
  Value value = evaluate(expr);
  builder_.mode.guard = outer;
  return value;
}

Value Lowering::logical(const Expr& expr) {
  const Type* boolean = types_.find("bool");
  const bool is_and = expr.text == "&&";
  const Expr& second = expr.operands[1];
  const Operand first = truth(evaluate(expr.operands[0]), expr.operands[0].begin);
  const Operand goes_on = is_and ? first : negation(first);
  if (const auto known = builder_.known(goes_on)) {
    return number(boolean, *known != 0 ? truth(evaluate(second), second.begin) : first);
  }
  if (builder_.mode.ghost || is_plain(second)) {
    const Operand rest = truth(guarded(second, goes_on), second.begin);
    if (builder_.known(rest) == (is_and ? 0 : 1)) return number(boolean, rest);
    return number(boolean, builder_.compute(is_and ? Operator::And : Operator::Or, Scalar::Int, first, rest));
  }
  const Place result = variable_holding(&expr, "", number(boolean, first), expr.at);
  builder_.open({.code = Code::If, .a = goes_on, .at = expr.begin, .cost = 1});
  store(result, number(boolean, truth(evaluate(second), second.begin)));
  builder_.close();
  return load(result);
}

Value Lowering::conditional(const Expr& expr) {
  const Operand condition = truth(evaluate(expr.operands[0]), expr.begin);
  const Expr& first = expr.operands[1];
  const Expr& second = expr.operands[2];
  const auto known = builder_.known(condition);
  if (builder_.mode.ghost ? !known : is_plain(first) && is_plain(second)) {
    const Value a = guarded(first, condition);
    return choose(condition, a, guarded(second, negation(condition)), expr.begin);
  }
  if (known) {
    Value value = evaluate(*known != 0 ? first : second);
    const Expr& other = *known != 0 ? second : first;
    if (!value.type->is_number() || builder_.mode.ghost || !is_plain(other)) return value;
    const Value unused = guarded(other, integer(0).operand());
    return unused.type->is_number() && unused.type != value.type
               ? convert(value, types_.common(value.type, unused.type), expr.at)
               : value;
  }

  // Both sides go into one variable if they can, so that a load in either is not waited for yet.
  const Builder::Stamp outside = builder_.here();
  builder_.open({.code = Code::If, .a = condition, .at = expr.begin, .cost = 1});
  const Value a = evaluate(first);
  const Place taken = new_variable(&expr, "", types_.promoted(a.type), expr.at, outside);
  store(taken, convert(a, taken.type, expr.at));
  builder_.begin_else();
  const Value b = evaluate(second);
  const bool fits = !b.type->is_number() || types_.common(a.type, b.type) == taken.type;
  const Place other = fits ? taken : new_variable(&expr, "", b.type, expr.at, outside);
  store(other, convert(b, other.type, expr.at));
  builder_.close();
  const Value result = load(taken);
  return fits ? result : choose(condition, result, load(other), expr.begin);
}

Value Lowering::choose(Operand condition, const Value& a, const Value& b, Position at) {
  const Type* type = a.type == b.type ? a.type : types_.common(a.type, b.type);
  if (type->is_pointer() && b.type->is_pointer() && type->element->size == 0) type = b.type;
  Value result = convert(a, type, at);
  const Value other = convert(b, type, at);
  if (const auto known = builder_.known(condition)) {
    if (*known == 0) result = other;
    if (type->is_integer()) result.cells[0].value = builder_.select(condition, result.operand(), result.operand(), at);
    return result;
  }
  for (std::size_t i = 0; i < result.cells.size(); ++i) {
    Cell& cell = result.cells[i];
    Object* target = cell.target != nullptr ? cell.target : other.cells[i].target;
    if (other.cells[i].target != nullptr && other.cells[i].target != target) {
      source_.unsupported(at, "a pointer that may point into either of two arrays");
    }
    cell = {builder_.select(condition, offset_of(cell), offset_of(other.cells[i]), at), target, cell.provenance};
  }
  return result;
}

Value Lowering::assign(const Expr& expr) {
  const Expr& source = expr.operands[1];
  const bool combines = !expr.text.empty();
  const bool is_list = !combines && source.kind == Expr::Kind::List;
  if (!is_place(expr.operands[0])) {
    evaluate(expr.operands[0]);
    source_.fail_at(expr.at, "only a variable or an element can be assigned to; to compare, write ==");
  }
  if (std::optional<Value> assigned = assign_to_swizzle(expr)) return std::move(*assigned);
  Value value = combines || is_list ? Value{} : evaluate(source);
  const Place target = place(expr.operands[0]);
  if (target.type->is_array()) source_.fail_at(expr.at, "an array cannot be assigned to; assign to an element");
  if (is_list) value = initial_value(target.type, source);
  Value before;
  if (combines) {
    before = load(target);
    value = binary(operator_of(expr), before, evaluate(source), expr.at);
  }
  value = convert(value, target.type, expr.at);
  store(target, value);
  return expr.kind == Expr::Kind::Postfix ? before : value;
}

const BinaryOperator& Lowering::operator_of(const Expr& assignment) const {
  const BinaryOperator* op = find_binary_operator(assignment.text);
  if (op == nullptr) source_.fail_at(assignment.at, "'{}=' is not an operator", assignment.text);
  return *op;
}

const Type* Lowering::type_without_evaluating(const Expr& expr) {
  if (expr.kind == Expr::Kind::Type || expr.kind == Expr::Kind::Cast) return resolve(expr.type);
  if (!is_place(expr)) {
    if (!is_plain(expr)) source_.fail_at(expr.at, "the type of this is not known here; put it in a variable first");
    return evaluate(expr).type;
  }
  if (expr.kind == Expr::Kind::Name) return find(expr.text, expr.keys, expr.at)->place.type;
  const Type* outer = type_without_evaluating(expr.operands[0]);
  if (expr.kind == Expr::Kind::Member) {
    const Type* picked = swizzle_type(outer, expr);
    return picked != nullptr ? picked : member_of(outer, expr).type;
  }
  if (outer->element == nullptr) source_.fail_at(expr.at, "a value of type {} is not an array or pointer", outer->name);
  return outer->element;
}

}  // namespace warpline::pattern
