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
  bool is_kernel = false;
  for (;; ++open) {
    const Token& token = peek(open);
    is_kernel |= token.is("__global__");
    if (token.is("dim3") && peek(open + 2).is("(") && !peek(after_brackets(open + 2)).is("{")) return false;
    if (token.is("operator")) {
      while (!peek(open + 1).is("(") && peek(open + 1).kind != Token::Kind::End) ++open;
    } else if (token.is("__launch_bounds__") || token.is("__attribute__") || token.is("__align__") ||
               token.is("alignas")) {
      if (peek(open + 1).is("(")) open = after_brackets(open + 1) - 1;
    } else if (token.is("(")) {
      break;
    } else if (token.kind == Token::Kind::End || token.is(";") || token.is("=") || token.is("{") || token.is("[") ||
               token.is("<<<")) {
      return false;
    }
  }
  if (open < first + 2) return false;
  const Token& name = peek(open - 1);
  std::size_t end = after_brackets(open);
  while (peek(end).is("const") || peek(end).is("noexcept")) ++end;
  if (peek(end).is("{")) {
    if (is_template) templates_.insert(name.text);
    if (is_kernel) kernels_.push_back({name.text, name.begin});
    functions_[name.text].push_back({next_});
    next_ += after_brackets(end);
    return true;
  }
  if (!peek(end).is(";") || peek(open + 1).kind == Token::Kind::Number) return false;  // `int n(5);` is no prototype
  next_ += end + 1;
  return true;
}

Stmt Parser::launch() {
  const bool has_body = peek().is("kernel") && peek(1).kind == Token::Kind::Name && accept("kernel");
  Stmt result{.kind = Stmt::Kind::Launch, .at = peek().begin};
  result.name = take().text;
  std::vector<Expr> arguments = template_arguments();
  if (!accept("<<<")) expected("the launch's sizes, as in <<<blocks, threads>>>,");
  result.step = list(">>>");
  if (has_body) {
    const NameSet file_types = type_names_;
    result.children.push_back(block());
    type_names_ = file_types;
    return result;
  }
  expect("(");
  result.value = node(Expr::Kind::Call, result.at, result.at, result.name, list(")").operands);
  result.value.template_arguments = std::move(arguments);
  expect(";");
  return result;
}

std::vector<Stmt> Parser::parse_file() {
  std::vector<Stmt> items;
  unsigned open_namespaces = 0;
  while (peek().kind != Token::Kind::End) {
    const Token& first = peek();
    if (accept(";")) continue;
    if ((first.is("namespace") || first.is("extern")) && (peek(1).is("{") || peek(2).is("{"))) {
      while (!take().is("{")) {
      }
      ++open_namespaces;
    } else if (open_namespaces > 0 && accept("}")) {
      --open_namespaces;
    } else if (first.kind == Token::Kind::Name &&
               (peek(1).is("<<<") || (first.is("kernel") && peek(1).kind == Token::Kind::Name) ||
                (peek(1).is("<") && !first.is("template") && peek(after_brackets(1)).is("<<<")))) {
      items.push_back(launch());
    } else if (!skip_function() && !declaration(items)) {
      if (first.kind != Token::Kind::Name) expected("a declaration, a kernel or a launch");
      if (first.is("for") || first.is("while") || first.is("if")) {
        source_.unsupported(first.begin, fmt::format("'{}' outside a kernel", first.text));
      }
      items.push_back({.kind = Stmt::Kind::Expression, .at = first.begin, .value = expression()});
      expect(";");
    }
  }
  return items;
}

Function Parser::function() {
  Function result;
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
  }
  const Specifiers head = specifiers();
  result.result = head.common;
  result.is_kernel = head.is_kernel;
  pointers(result.result.type);
  result.result.at = peek().begin;
  result.result.name = take_name("the function's name");
  expect("(");
  if (peek().is("void") && peek(1).is(")")) take();
  while (!accept(")")) {
    if (!result.parameters.empty()) expect(",");
    result.parameters.push_back(declarator(specifiers().common, false));
  }
  while (accept("const") || accept("noexcept")) {
  }
  result.body = block();
  return result;
}

std::vector<const Function*> Parser::functions(const std::string& name) {
  std::vector<const Function*> overloads;
  const auto found = functions_.find(name);
  if (found == functions_.end()) return overloads;
  for (Definition& definition : found->second) {
    if (!definition.parsed) {
      const NameSet file_types = type_names_;
      next_ = definition.first_token;
      definition.parsed = std::make_unique<Function>(function());
      type_names_ = file_types;
    }
    overloads.push_back(definition.parsed.get());
  }
  return overloads;
}

}  // namespace warpline::pattern
