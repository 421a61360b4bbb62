#include "sim/pattern/syntax/condition.h"

#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {
namespace {

// The preprocessor computes in 64 bits, signed unless an operand is not.
struct WideInteger {
  std::uint64_t bits = 0;
  bool is_unsigned = false;
};

WideInteger value_in_condition(const SourceText& source, const Expr& expr) {
  if (expr.kind == Expr::Kind::Integer) {
    const bool has_suffix = expr.text.find('u') != std::string::npos;
    return {expr.bits, has_suffix || static_cast<std::int64_t>(expr.bits) < 0};
  }
  if (expr.kind == Expr::Kind::Name) return {expr.text == "true"};
  // As in `defined(__has_feature) && __has_feature(x)`, whose second half is never looked at.
  if (expr.kind == Expr::Kind::Call && expr.text.starts_with("__has_")) return {};
  if (expr.kind == Expr::Kind::Binary && (expr.text == "&&" || expr.text == "||")) {
    const bool first = value_in_condition(source, expr.operands[0]).bits != 0;
    return {first == (expr.text == "||") ? first : value_in_condition(source, expr.operands[1]).bits != 0};
  }
  std::vector<WideInteger> in;
  in.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) in.push_back(value_in_condition(source, operand));
  if (expr.kind == Expr::Kind::Conditional)
    return {in[in[0].bits != 0 ? 1 : 2].bits, in[1].is_unsigned || in[2].is_unsigned};
  if (expr.kind == Expr::Kind::Unary) {
    if (expr.text == "!") return {in[0].bits == 0};
    if (expr.text == "-") return {0 - in[0].bits, in[0].is_unsigned};
    if (expr.text == "~") return {~in[0].bits, in[0].is_unsigned};
    if (expr.text == "+") return in[0];
  }
  const BinaryOperator* found = expr.kind == Expr::Kind::Binary ? find_binary_operator(expr.text) : nullptr;
  if (found == nullptr) source.fail_at(expr.at, "#if takes only integers, macros and operators; define this first");
  if (is_division(found->op) && in[1].bits == 0) source.fail_at(expr.at, "division by zero; define the divisor first");
  const bool shifts = found->op == Operator::ShiftLeft || found->op == Operator::ShiftRight;
  const bool is_unsigned = in[0].is_unsigned || (in[1].is_unsigned && !shifts);
  return {fold(found->op, is_unsigned ? Scalar::UnsignedLong : Scalar::Long, in[found->swapped ? 1 : 0].bits,
               in[found->swapped ? 0 : 1].bits),
          is_unsigned && !is_comparison(found->op)};
}

}  // namespace

bool condition_holds(const SourceText& source, Tokens tokens) {
  return value_in_condition(source, Parser(source, std::move(tokens), {}).parse_lone_expression()).bits != 0;
}

}  // namespace warpline::pattern
