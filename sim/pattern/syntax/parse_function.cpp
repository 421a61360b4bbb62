#include <algorithm>
#include <utility>

#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {

// If a function's definition or prototype comes next, notes where it is and moves past it.
bool Parser::skip_function() {
  const bool is_template = peek().is("template") && peek(1).is("<");
  const std::size_t first = is_template ? after_brackets(1) : 0;
  if (is_template && (peek(first).is("struct") || peek(first).is("class"))) {
    next_ += first;
    return false;
  }
  std::size_t open = first;
  std::size_t name = first;
  bool is_kernel = false;
  for (;; ++open) {
    const Token& token = peek(open);
    is_kernel |= token.is("__global__");
    if (token.is("dim3") && peek(open + 2).is("(") && !peek(after_brackets(open + 2)).is("{")) return false;
    if (token.is("operator")) {
      name = open;
      while (!peek(open + 1).is("(") && peek(open + 1).kind != Token::Kind::End) ++open;
    } else if (at_attribute(open)) {
      open = after_brackets(token.is("[") ? open : open + 1) - 1;
    } else if (token.is("<") && templates_.contains(peek(name).text)) {
      open = after_brackets(open) - 1;
    } else if (token.is("(")) {
      break;
    } else if (token.kind == Token::Kind::End || token.is(";") || token.is("=") || token.is("{") || token.is("[") ||
               token.is("<<<")) {
      return false;
    } else {
      name = open;
    }
  }
  std::size_t qualified = name;
  while (qualified >= first + 2 && peek(qualified - 1).is("::")) qualified -= 2;
  if (qualified == first) return false;
  std::size_t end = after_brackets(open);
  while (peek(end).is("const") || peek(end).is("noexcept")) ++end;
  while (peek(end).is("->")) {
    do {
      ++end;
    } while (!peek(end).is("{") && !peek(end).is(";") && peek(end).kind != Token::Kind::End);
  }
  const bool has_body = peek(end).is("{");
  if (!has_body && (!peek(end).is(";") || peek(open + 1).kind == Token::Kind::Number)) return false;  // `int n(5);`

  // A method that is defined outside its class gets a key under which no call looks.
  const std::string text = peek(name).is("operator") ? "operator" + peek(name + 1).text : peek(name).text;
  std::string space = space_;
  for (std::size_t part = qualified; part < name; ++part) space += peek(part).text;
  if (qualified == name) namespaces_.declare(space, text, next_);
  if (is_template) templates_.insert(text);
  if (is_kernel && has_body) kernels_.push_back({text, peek(name).begin});
  // `template void f<int>(int);` only asks for code.
  if (is_template || !peek().is("template")) functions_[space + text].push_back({next_, space});
  next_ += has_body ? after_brackets(end) : end + 1;
  return true;
}

Function Parser::function_head() {
  Function result{.time = static_cast<std::uint32_t>(next_)};
  if (accept("template")) {
    expect("<");
    while (!accept(">")) {
      if (!result.template_parameters.empty()) expect(",");
      const bool is_type = accept("typename") || accept("class");
      Declaration parameter{.type = is_type ? TypeSyntax{.name = "typename"} : type(), .at = peek().begin};
      parameter.name = take_name("a parameter's name");
      if (is_type) type_names_.insert(parameter.name);
      if (accept("=")) parameter.value = type_or(&Parser::template_value);
      result.template_parameters.push_back(std::move(parameter));
    }
    result.is_specialisation = result.template_parameters.empty();
  }
  const Specifiers head = specifiers();
  result.result = head.common;
  result.is_kernel = head.is_kernel;
  pointers(result.result.type);
  result.result.at = peek().begin;
  result.result.name = last_name(qualified_name("the function's name"));
  result.result.space = space_;
  result.specialised_for = template_arguments();
  expect("(");
  if (peek().is("void") && peek(1).is(")")) take();
  while (!accept(")")) {
    if (!result.parameters.empty()) expect(",");
    result.parameters.push_back(declarator(specifiers().common, false));
  }
  while (accept("const") || accept("noexcept")) {
  }
  if (accept("->")) result.result.type = type();
  result.has_body = !peek().is(";");
  return result;
}

bool Parser::has_function(const Keys& keys) const {
  return std::ranges::any_of(keys, [&](const std::string& key) { return functions_.contains(key); });
}

std::vector<const Function*> Parser::functions(const Keys& keys) {
  check_not_skipped(keys);
  std::vector<const Function*> overloads;
  for (const std::string& key : keys) {
    const auto found = functions_.find(key);
    if (found == functions_.end()) continue;
    for (Definition& definition : found->second) {
      if (!definition.head) {
        next_ = definition.first_token;
        space_ = definition.space;
        type_names_ = file_types_;
        definition.head = std::make_unique<Function>(function_head());
        bodies_[definition.head.get()] = {next_, definition.space};
      }
      overloads.push_back(definition.head.get());
    }
  }
  return overloads;
}

const Stmt& Parser::body_of(const Function& function) {
  Body& body = bodies_.at(&function);
  if (!body.parsed) {
    next_ = body.first_token;
    space_ = body.space;
    type_names_ = file_types_;
    for (const Declaration& parameter : function.template_parameters) {
      if (parameter.type.name == "typename") type_names_.insert(parameter.name);
    }
    for (const Declaration& parameter : function.parameters) type_names_.erase(parameter.name);
    body.parsed = std::make_unique<Stmt>(block());
  }
  return *body.parsed;
}

}  // namespace warpline::pattern
