#include <utility>

#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {
namespace {

bool is_type_keyword(const Token& token) {
  return token.is("struct") || token.is("class") || token.is("union") || token.is("enum");
}

}  // namespace

// `struct S {`, `struct S;` or `enum E : int {`, but not `struct S s;`.
bool Parser::defines_type() const {
  std::size_t ahead = 0;
  const auto skip_attributes = [&] {
    while (at_attribute(ahead)) ahead = after_brackets(peek(ahead).is("[") ? ahead : ahead + 1);
  };
  skip_attributes();
  if (!is_type_keyword(peek(ahead))) return false;
  while (is_type_keyword(peek(ahead))) ++ahead;
  skip_attributes();
  if (peek(ahead).kind == Token::Kind::Name) ++ahead;
  skip_attributes();
  const Token& next = peek(ahead);
  return next.is("{") || next.is(":") || next.is(";") || next.is("final");
}

// Anything more than plain members makes it a Class, which is an error only if a kernel uses it.
void Parser::members(Stmt& structure) {
  std::size_t open = 0;
  while (!peek(open).is("{") && peek(open).kind != Token::Kind::End) ++open;
  if (!peek(open).is("{")) expected("'{'");
  const std::size_t end = next_ + after_brackets(open);
  structure.packing = peek(open).packing;
  const NameSet outer_types = type_names_;
  const bool was_local = std::exchange(is_local_, true);
  try {
    expect("{");
    while (!accept("}")) {
      if ((peek().is("public") && peek(1).is(":")) || peek().is(";")) {
        next_ += peek().is(";") ? 1 : 2;
        continue;
      }
      for (Declaration& member : declarators(Stmt::Kind::Declare, specifiers().common).declarations) {
        if (member.is_static || !member.value.empty()) structure.kind = Stmt::Kind::Class;
        structure.declarations.push_back(std::move(member));
      }
    }
  } catch (const Error&) {
    structure.kind = Stmt::Kind::Class;
  }
  is_local_ = was_local;
  type_names_ = outer_types;
  next_ = end;
}

void Parser::enumerators(Stmt& enumeration) {
  const std::string own_space = enumeration.head.key() + "::";
  expect("{");
  Expr value{.kind = Expr::Kind::Integer};
  while (!accept("}")) {
    Declaration constant{.at = peek().begin, .space = own_space};
    constant.name = take_name("a name");
    attributes(constant);
    if (accept("=")) value = assignment();
    constant.value = std::move(value);
    if (!is_local_) namespaces_.declare(own_space, constant.name, next_);
    if (!is_local_ && !enumeration.is_scoped) namespaces_.declare_alias(space_, constant.name, constant.key(), next_);
    value = node(Expr::Kind::Binary, constant.at, constant.at, "+",
                 {{.kind = Expr::Kind::Name, .at = constant.at, .text = constant.name},
                  {.kind = Expr::Kind::Integer, .scalar = Scalar::Long, .bits = 1}});
    enumeration.declarations.push_back(std::move(constant));
    if (!peek().is("}")) expect(",");
  }
}

void Parser::type_definition(std::vector<Stmt>& into, bool is_typedef) {
  Declaration common;  // an attribute before the keyword belongs to the names that follow the type
  attributes(common);
  const Token& keyword = take();
  Stmt result{.kind = keyword.is("enum")    ? Stmt::Kind::Enum
                      : keyword.is("union") ? Stmt::Kind::Class
                                            : Stmt::Kind::Struct,
              .at = keyword.begin};
  result.is_scoped = accept("class") || accept("struct");
  Declaration& head = result.head;
  head.at = keyword.begin;
  attributes(head);
  head.name = peek().kind == Token::Kind::Name ? take().text : fmt::format("{} {}", keyword.text, next_);
  attributes(head);
  introduce(head);
  type_names_.insert(head.name);
  if (keyword.is("enum") && accept(":")) head.type = type();
  if (accept(";")) return;
  keyword.is("enum") ? enumerators(result) : members(result);
  attributes(head);
  if (head.is_packed) result.packing = 1;
  common.type = {.at = result.at, .name = head.name, .keys = {head.key()}};
  into.push_back(std::move(result));
  if (!accept(";")) into.push_back(declarators(is_typedef ? Stmt::Kind::Alias : Stmt::Kind::Declare, common));
}

}  // namespace warpline::pattern
