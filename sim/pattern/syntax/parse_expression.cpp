#include <algorithm>
#include <array>

#include "sim/pattern/syntax/limits.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {
namespace {

constexpr int kShiftPrecedence = 8;

constexpr std::array<BinaryOperator, 18> kBinaryOperators = {{
    {"||", 1, Operator::Or},
    {"&&", 2, Operator::And},
    {"|", 3, Operator::Or},
    {"^", 4, Operator::Xor},
    {"&", 5, Operator::And},
    {"==", 6, Operator::Equal},
    {"!=", 6, Operator::NotEqual},
    {"<", 7, Operator::Less},
    {"<=", 7, Operator::LessEqual},
    {">", 7, Operator::Less, true},
    {">=", 7, Operator::LessEqual, true},
    {"<<", kShiftPrecedence, Operator::ShiftLeft},
    {">>", kShiftPrecedence, Operator::ShiftRight},
    {"+", 9, Operator::Add},
    {"-", 9, Operator::Subtract},
    {"*", 10, Operator::Multiply},
    {"/", 10, Operator::Divide},
    {"%", 10, Operator::Remainder},
}};

// An initializer list would copy whole subtrees.
template <typename... Operands>
std::vector<Expr> operands_of(Operands... operands) {
  std::vector<Expr> result;
  (result.push_back(std::move(operands)), ...);
  return result;
}

}  // namespace

const BinaryOperator* find_binary_operator(std::string_view spelling) {
  for (const BinaryOperator& candidate : kBinaryOperators) {
    if (candidate.spelling == spelling) return &candidate;
  }
  return nullptr;
}

Expr Parser::node(Expr::Kind kind, Position begin, Position at, std::string text, std::vector<Expr> operands) {
  Expr result{.kind = kind, .begin = begin, .end = tokens_[next_ - 1].end, .at = at, .text = std::move(text)};
  result.serial = ++nodes_;
  result.time = next_ - 1;
  for (const Expr& operand : operands) result.height = std::max(result.height, operand.height + 1);
  if (result.height > kMaxExpressionHeight) {
    source_.fail_at(at, "this expression chains more than {} operators; split it into statements",
                    kMaxExpressionHeight);
  }
  result.operands = std::move(operands);
  return result;
}

Expr Parser::parse_lone_expression() {
  Expr result = expression();
  if (peek().kind != Token::Kind::End) expected("an operator");
  return result;
}

Expr Parser::expression() {
  Expr left = assignment();
  while (peek().is(",")) {
    const Position begin = left.begin;
    const Position at = take().begin;
    left = node(Expr::Kind::Binary, begin, at, ",", operands_of(std::move(left), assignment()));
  }
  return left;
}

Expr Parser::assignment() {
  Expr left = binary(1);
  const Position begin = left.begin;
  const Token& token = peek();
  if (!token.is("?") && !(token.kind == Token::Kind::Symbol && token.text.ends_with('='))) return left;
  const NestingGuard guard(depth_, kMaxNesting, source_, token.begin);
  if (take().is("?")) {
    Expr taken = expression();
    expect(":");
    return node(Expr::Kind::Conditional, begin, token.begin, "",
                operands_of(std::move(left), std::move(taken), assignment()));
  }
  return node(Expr::Kind::Assign, begin, token.begin, token.text.substr(0, token.text.size() - 1),
              operands_of(std::move(left), assignment()));
}

Expr Parser::binary(int lowest_precedence) {
  Expr left = unary();
  while (const BinaryOperator* found = find_binary_operator(peek().text)) {
    if (found->precedence < lowest_precedence) break;
    const Position begin = left.begin;
    const Token& token = take();
    left = node(Expr::Kind::Binary, begin, token.begin, token.text,
                operands_of(std::move(left), binary(found->precedence + 1)));
  }
  return left;
}

Expr Parser::unary() {
  const Token& token = peek();
  const Position at = token.begin;
  const NestingGuard guard(depth_, kMaxNesting, source_, at);
  if (accept("++") || accept("--")) {
    return node(Expr::Kind::Assign, at, at, token.text.substr(1),
                operands_of(unary(), Expr{.kind = Expr::Kind::Integer, .at = at, .bits = 1}));
  }
  if (accept("-") || accept("+") || accept("!") || accept("~") || accept("*") || accept("&")) {
    return node(Expr::Kind::Unary, at, at, token.text, operands_of(unary()));
  }
  if (accept("sizeof") || accept("alignof") || accept("__alignof__") || accept("__alignof")) {
    const char* const measure = token.is("sizeof") ? "sizeof" : "alignof";
    if (!accept("(")) return node(Expr::Kind::SizeOf, at, at, measure, operands_of(unary()));
    Expr operand = type_or(&Parser::expression);
    expect(")");
    return node(Expr::Kind::SizeOf, at, at, measure, operands_of(std::move(operand)));
  }
  if (token.is("(") && at_type(1) && !peek(after_namespaces(1) + 1).is("(")) {
    take();
    const TypeSyntax target = type();
    expect(")");
    Expr cast = node(Expr::Kind::Cast, at, at, "", operands_of(unary()));
    cast.type = target;
    return cast;
  }
  return postfix(primary());
}

Expr Parser::postfix(Expr operand) {
  for (const Position begin = operand.begin;;) {
    const Token& token = peek();
    if (accept("[")) {
      Expr index = expression();
      expect("]");
      operand = node(Expr::Kind::Index, begin, begin, "", operands_of(std::move(operand), std::move(index)));
    } else if (accept(".") || accept("->")) {
      if (token.is("->")) operand = node(Expr::Kind::Unary, begin, token.begin, "*", operands_of(std::move(operand)));
      const Position at = peek().begin;
      const std::string member = take_name("a member's name");
      const bool is_call = accept("(");
      std::vector<Expr> operands = is_call ? list(")").operands : std::vector<Expr>{};
      operands.insert(operands.begin(), std::move(operand));
      operand = node(is_call ? Expr::Kind::Call : Expr::Kind::Member, begin, at, member, std::move(operands));
    } else if (accept("++") || accept("--")) {
      operand = node(Expr::Kind::Postfix, begin, token.begin, token.text.substr(1),
                     operands_of(std::move(operand), Expr{.kind = Expr::Kind::Integer, .at = token.begin, .bits = 1}));
    } else {
      return operand;
    }
  }
}

Expr Parser::primary() {
  const Token& token = peek();
  if (token.kind == Token::Kind::Number || token.kind == Token::Kind::Character) return parse_literal(source_, take());
  if (token.kind == Token::Kind::String) {
    while (peek().kind == Token::Kind::String) take();
    return node(Expr::Kind::String, token.begin, token.begin, "", {});
  }
  if (accept("{")) return list("}");
  if (token.is("[")) source_.unsupported(token.begin, "a lambda");
  if (!accept("(")) return named();
  Expr inner = expression();
  expect(")");
  inner.begin = token.begin;
  inner.end = tokens_[next_ - 1].end;
  return inner;
}

Expr Parser::named() {
  const Position at = peek().begin;
  const bool is_named_cast = accept("reinterpret_cast") || accept("static_cast") || accept("const_cast");
  if (is_named_cast || at_type()) {
    if (is_named_cast) expect("<");
    const TypeSyntax target = type();
    if (is_named_cast) expect(">");
    const bool braced = accept("{");
    if (!braced) expect("(");
    Expr arguments = list(braced ? "}" : ")");
    if (arguments.operands.size() != 1) arguments.operands = operands_of(Expr(arguments));
    Expr cast = node(Expr::Kind::Cast, at, at, "", std::move(arguments.operands));
    cast.type = target;
    return cast;
  }
  const std::string written = qualified_name("a value");
  const std::string name = last_name(written);
  Keys keys = keys_of(written);
  if (name == "new" || name == "delete" || name == "this") source_.unsupported(at, fmt::format("'{}'", name));
  std::vector<Expr> arguments = templates_.contains(name) ? template_arguments() : std::vector<Expr>{};
  if (peek().is("<<<")) source_.unsupported(at, "a launch from inside a kernel");
  Expr result = accept("(") ? node(Expr::Kind::Call, at, at, name, list(")").operands)
                            : node(Expr::Kind::Name, at, at, written, {});
  result.template_arguments = std::move(arguments);
  result.keys = std::move(keys);
  return result;
}

// The opening bracket has been taken.
Expr Parser::list(std::string_view close) {
  const Position at = tokens_[next_ - 1].begin;
  std::vector<Expr> items;
  while (!accept(close)) {
    items.push_back(assignment());
    if (!peek().is(close) && !accept(",")) expected(fmt::format("',' or '{}'", close));
  }
  return node(Expr::Kind::List, at, at, "", std::move(items));
}

Expr Parser::type_or(Expr (Parser::*otherwise)()) {
  if (!at_type()) return (this->*otherwise)();
  const Position at = peek().begin;
  return {.kind = Expr::Kind::Type, .begin = at, .end = at, .at = at, .type = type()};
}

Expr Parser::template_value() { return binary(kShiftPrecedence); }

std::vector<Expr> Parser::template_arguments() {
  std::vector<Expr> arguments;
  if (!accept("<")) return arguments;
  while (!accept(">")) {
    if (!arguments.empty()) expect(",");
    arguments.push_back(type_or(&Parser::template_value));
  }
  return arguments;
}

}  // namespace warpline::pattern
