#include <algorithm>
#include <utility>

#include "sim/pattern/syntax/limits.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {

// The names of an unnamed or inline namespace, and of extern "C", count as those of the one around it.
bool Parser::open_namespace(std::vector<std::string>& outer) {
  const bool is_linkage = peek().is("extern") && peek(1).kind == Token::Kind::String && peek(2).is("{");
  const bool is_inline = peek().is("inline") && peek(1).is("namespace");
  if (!is_linkage && !is_inline && (!peek().is("namespace") || peek(2).is("="))) return false;
  outer.push_back(space_);
  next_ += is_linkage || is_inline ? 2 : 1;
  for (unsigned depth = outer.size(); !accept("{"); accept("::")) {
    if (++depth > kMaxNesting) expected("fewer namespaces");
    const std::string name = take_name("the namespace's name");
    namespaces_.declare(space_, name, next_);
    if (is_inline) namespaces_.add_directive(space_, space_ + name + "::", next_);
    space_ += name + "::";
  }
  return true;
}

bool Parser::at_launch() const {
  if (peek().is("kernel") && peek(1).kind == Token::Kind::Name) return true;
  if (peek().is("(")) return peek(after_brackets(0)).is("<<<");
  const std::size_t name = after_namespaces(0);
  if (peek(name).kind != Token::Kind::Name || peek(name).is("template")) return false;
  return peek(name + 1).is("<<<") || (peek(name + 1).is("<") && peek(after_brackets(name + 1)).is("<<<"));
}

Stmt Parser::launch() {
  const bool has_body = peek().is("kernel") && peek(1).kind == Token::Kind::Name && accept("kernel");
  const bool is_bracketed = accept("(");  // as a macro's argument must be, if it has a comma
  Stmt result{.kind = Stmt::Kind::Launch, .at = peek().begin};
  const std::string written = qualified_name("a kernel's name");
  result.name = last_name(written);
  std::vector<Expr> arguments = template_arguments();
  if (is_bracketed) expect(")");
  if (!accept("<<<")) expected("the launch's sizes, as in <<<blocks, threads>>>,");
  result.step = list(">>>");
  if (has_body) {
    const NameSet file_types = type_names_;
    result.children.push_back(block());
    type_names_ = file_types;
    return result;
  }
  expect("(");
  result.value = node(Expr::Kind::Call, result.at, result.at, written, list(")").operands);
  result.value.template_arguments = std::move(arguments);
  expect(";");
  return result;
}

void Parser::file_item(std::vector<Stmt>& into, bool has_host_code) {
  const Token& first = peek();
  if (first.kind == Token::Kind::Registers) {
    take();
    into.push_back({.kind = Stmt::Kind::Registers, .at = first.begin, .value = condition()});
  } else if (at_enqueue()) {
    into.push_back(enqueue());
  } else if (at_launch()) {
    if (source_.dialect() == Dialect::OpenCl) {
      const std::size_t here = next_;
      const std::string example = example_enqueue(first.text);
      next_ = here;
      source_.fail_at(first.begin, "an OpenCL launch counts work-items; write it as in `{}`", example);
    }
    into.push_back(launch());
  } else if (!skip_function() && !declaration(into)) {
    if (first.kind != Token::Kind::Name) expected("a declaration, a kernel or a launch");
    if (first.is("for") || first.is("while") || first.is("if")) {
      source_.unsupported(first.begin, fmt::format("'{}' outside a kernel", first.text));
    }
    Expr value = expression();
    // A macro from a skipped header, as in REGISTER(f);
    const bool is_macro =
        value.kind == Expr::Kind::Name ||
        (value.kind == Expr::Kind::Call && !has_function(value.keys) && !value.text.starts_with("cuda"));
    if (has_host_code && is_macro && !peek().is("{")) {
      accept(";");
      return;
    }
    expect(";");
    into.push_back({.kind = Stmt::Kind::Expression, .at = first.begin, .value = std::move(value)});
  }
}

// While an error in the item at `first` is being handled: passes it on if the item is the pattern's own, and else moves
// past the item, keeping the error under each name that it may have declared.
void Parser::skip_host_item(std::size_t first) {
  next_ = first;
  if (peek().kind == Token::Kind::Registers || peek().is("kernel") || peek().is("for") || peek().is("while") ||
      peek().is("if") || at_enqueue())
    throw;
  bool is_in_value = false;
  while (peek().kind != Token::Kind::End && !accept(";")) {
    const Token& token = peek();
    if (token.is("<<<") || token.is(">>>") || token.is("__global__") || (token.is("}") && next_ == first)) throw;
    if (token.is("}")) return;
    const bool names =
        peek(1).is("[") || peek(1).is("=") || peek(1).is(";") || peek(1).is(",") || peek(1).is("(") || peek(1).is("{");
    if (token.kind == Token::Kind::Name && names && !is_in_value && !builtin_types_.contains(token.text) &&
        next_ > first && !tokens_[next_ - 1].is("::")) {
      namespaces_.declare(space_, token.text, next_);
      skipped_.emplace(space_ + token.text, std::current_exception());
    }
    is_in_value = token.is("=") || token.is(":") || (is_in_value && !token.is(","));
    next_ += token.is("(") || token.is("[") || token.is("{") ? after_brackets(0) : 1;
    if (token.is("{")) return;
  }
}

void Parser::check_not_skipped(const Keys& keys) const {
  for (const std::string& key : keys) {
    if (const auto found = skipped_.find(key); found != skipped_.end()) std::rethrow_exception(found->second);
  }
}

std::vector<Stmt> Parser::parse_file() {
  const bool has_host_code = std::ranges::any_of(tokens_, [](const Token& token) { return token.is("__global__"); });
  std::vector<Stmt> items;
  std::vector<std::string> outer_spaces;
  std::vector<std::pair<std::string, std::size_t>> launches;  // their spaces and items
  while (peek().kind != Token::Kind::End) {
    if (accept(";") || open_namespace(outer_spaces)) continue;
    if (!outer_spaces.empty() && accept("}")) {
      space_ = outer_spaces.back();
      outer_spaces.pop_back();
      continue;
    }
    const std::size_t first = next_;
    const std::size_t earlier_items = items.size();
    try {
      file_item(items, has_host_code);
    } catch (const Error&) {
      if (!has_host_code) throw;
      skip_host_item(first);
    }
    if (items.size() > earlier_items && items.back().kind == Stmt::Kind::Launch)
      launches.emplace_back(space_, earlier_items);
  }
  // A launch may stand before its kernel.
  for (const auto& [space, item] : launches) {
    Expr& call = items[item].value;
    space_ = space;
    call.keys = keys_of(call.text);
    call.text = last_name(call.text);
    call.time = tokens_.size();
  }
  file_types_ = type_names_;
  return items;
}

}  // namespace warpline::pattern
