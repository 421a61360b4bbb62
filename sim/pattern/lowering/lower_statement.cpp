#include <utility>

#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

void Lowering::statement(const Stmt& statement) {
  const NestingGuard guard(nesting_, kMaxLoweringDepth, source_, statement.at);
  spend(statement.at);
  if (frame_.has_returned) return;
  switch (statement.kind) {
    case Stmt::Kind::Block: {
      const Names names(*this);
      for (const Stmt& child : statement.children) this->statement(child);
      return;
    }
    case Stmt::Kind::Expression:
      return discard(statement.value);
    case Stmt::Kind::If:
      return branch(statement);
    case Stmt::Kind::Loop:
      return loop(statement);
    case Stmt::Kind::Switch:
      return selection(statement);
    case Stmt::Kind::Case:
      source_.fail_at(statement.at, "a label must stand directly within the braces of a switch");
    case Stmt::Kind::Break:
    case Stmt::Kind::Continue:
    case Stmt::Kind::Return:
      return leave(statement);
    default:
      return declare(statement);
  }
}

void Lowering::branch(const Stmt& statement) {
  const Operand condition = truth(evaluate(statement.value), statement.value.begin);
  const bool has_else = statement.children.size() > 1;
  if (const auto known = builder_.known(condition)) {
    if (*known != 0 || has_else) this->statement(statement.children[*known != 0 ? 0 : 1]);
    return;
  }
  builder_.open({.code = Code::If, .a = condition, .at = statement.value.begin, .cost = 1});
  this->statement(statement.children[0]);
  if (has_else) {
    builder_.begin_else();
    this->statement(statement.children[1]);
  }
  builder_.close();
}

// A switch is a row of ifs, one after each label, that lanes fall through until they break.
void Lowering::selection(const Stmt& statement) {
  const Position at = statement.value.begin;
  const Value chosen = evaluate(statement.value);
  const auto matches = [&](const Stmt& label) {
    return truth(binary(*find_binary_operator("=="), chosen, evaluate(label.value), label.at), at);
  };
  const auto either = [&](Operand a, Operand b) { return builder_.compute(Operator::Or, Scalar::Int, a, b); };
  Operand entered = integer(0).operand();
  Operand any_case = entered;
  for (const Stmt& child : statement.children) {
    if (child.kind == Stmt::Kind::Case && !child.value.empty()) any_case = either(any_case, matches(child));
  }

  builder_.open({.code = Code::Scope, .at = at});
  const std::size_t outer_break = std::exchange(frame_.break_depth, builder_.depth());
  for (auto child = statement.children.begin(); child != statement.children.end();) {
    for (; child != statement.children.end() && child->kind == Stmt::Kind::Case; ++child) {
      entered = either(entered, child->value.empty() ? negation(any_case) : matches(*child));
    }
    const Names names(*this);
    builder_.open({.code = Code::If, .a = entered, .at = at, .cost = 1});
    for (; child != statement.children.end() && child->kind != Stmt::Kind::Case; ++child) this->statement(*child);
    builder_.close();
  }
  frame_.break_depth = outer_break;
  builder_.close();
}

void Lowering::leave(const Stmt& statement) {
  const std::size_t depth = statement.breaks      ? frame_.break_depth
                            : statement.continues ? frame_.continue_depth
                                                  : frame_.return_depth;
  frame_.has_returned = statement.returns && builder_.depth() == 0;
  if (depth == 0 && !frame_.has_returned)
    source_.fail_at(statement.at, "this is not inside a loop; use `return` to end the thread");
  if (!statement.value.empty()) {
    if (frame_.result_type == nullptr) source_.fail_at(statement.at, "a kernel returns no value; write `return;`");
    const Value value = initial_value(frame_.result_type, statement.value);
    if (frame_.result) store(*frame_.result, value);
  }
  if (frame_.has_returned) return;
  builder_.emit({.code = Code::Leave, .number = static_cast<std::int64_t>(depth) - 1, .at = statement.at});
}

}  // namespace warpline::pattern
