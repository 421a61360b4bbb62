#include "sim/pattern/syntax/macros.h"

#include <algorithm>

#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

std::string stringified(const Tokens& tokens) {
  std::string text;
  for (const Token& token : tokens) text += (text.empty() ? "" : " ") + token.text;
  return '"' + text + '"';
}

}  // namespace

// The tokens still to be read. A macro's replacement goes back in front of them, so it can take arguments from what
// follows it.
class Macros::Input {
 public:
  explicit Input(TokenSpan tokens) : reversed_(tokens.rbegin(), tokens.rend()) {}
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() {
    for (const Replacement& replacement : open_) replacement.macro->is_expanding = false;
  }

  bool empty() const { return reversed_.empty(); }
  const Token& peek() const { return reversed_.back(); }
  std::size_t depth() const { return open_.size(); }

  Token take() {
    for (; !open_.empty() && reversed_.size() <= open_.back().followed_by; open_.pop_back()) {
      open_.back().macro->is_expanding = false;
    }
    Token token = std::move(reversed_.back());
    reversed_.pop_back();
    return token;
  }

  void put_back(Macro& macro, const Tokens& replacement) {
    macro.is_expanding = true;
    open_.push_back({&macro, reversed_.size()});
    reversed_.insert(reversed_.end(), replacement.rbegin(), replacement.rend());
  }

 private:
  struct Replacement {
    Macro* macro;
    std::size_t followed_by;  // so many tokens
  };

  Tokens reversed_;
  std::vector<Replacement> open_;
};

bool Macros::define(TokenSpan line) {
  Macro macro{.takes_arguments = line.size() > 1 && line[1].is("(") && line[1].begin == line[0].end};
  std::size_t body = 1;
  if (macro.takes_arguments) {
    for (body = 2; body < line.size() && !line[body].is(")"); ++body) {
      const Token& token = line[body];
      macro.is_variadic |= token.is("...");
      if (token.is(",") || (token.is("...") && line[body - 1].kind == Token::Kind::Name)) continue;
      if (token.kind != Token::Kind::Name && !token.is("..."))
        source_.fail_at(token.begin, "expected a parameter's name here");
      macro.parameters.push_back(token.is("...") ? "__VA_ARGS__" : token.text);
    }
    if (body++ == line.size()) source_.fail_at(line.back().end, "expected ')' after the macro's parameters");
  }
  macro.body.assign(line.begin() + body, line.end());
  return (macros_[line[0].text] = std::move(macro)).takes_arguments;
}

void Macros::put(Token token, Tokens& out) {
  tokens_made_ += 1 + token.text.size() / 64;
  if (tokens_made_ > 4 * kMaxTokens || out.size() >= kMaxTokens) {
    source_.fail_at(token.begin, "macros expand to more than {} tokens; use loops", format_count(kMaxTokens));
  }
  out.push_back(std::move(token));
}

// Also makes `name` span the whole use.
std::vector<Tokens> Macros::arguments(const Macro& macro, Token& name, Input& input) {
  std::vector<Tokens> result(1);
  input.take();
  for (unsigned depth = 0;;) {
    if (input.empty()) source_.fail_at(name.begin, "this use of '{}' never ends; add ')'", name.text);
    Token token = input.take();
    name.end = std::max(name.end, token.end);
    if (token.is(")") && depth-- == 0) break;
    if (token.is("(")) ++depth;
    if (token.is(",") && depth == 0 && !(macro.is_variadic && result.size() == macro.parameters.size())) {
      result.emplace_back();
    } else {
      put(std::move(token), result.back());
    }
  }
  if (macro.is_variadic && result.size() + 1 == macro.parameters.size()) result.emplace_back();
  if (macro.parameters.empty() && result[0].empty()) result.pop_back();
  if (result.size() != macro.parameters.size()) {
    source_.fail_at(name.begin, "'{}' takes {} arguments, not {}", name.text, macro.parameters.size(), result.size());
  }
  return result;
}

Tokens Macros::substitute(const Macro& macro, const std::vector<Tokens>& given, const Token& use) {
  Tokens result;
  const Tokens& body = macro.body;
  std::size_t operand_begin = 0;  // where the left side of a ## begins; it may be empty
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (body[i].is("##") || body[i].is("#")) continue;
    const bool joins = i > 0 && body[i - 1].is("##");
    const std::size_t first = result.size();
    const std::size_t parameter = std::ranges::find(macro.parameters, body[i].text) - macro.parameters.begin();
    if (parameter == given.size()) {
      put(body[i], result);
    } else if (i > 0 && body[i - 1].is("#")) {
      put({.kind = Token::Kind::String, .text = stringified(given[parameter])}, result);
    } else if (joins || (i + 1 < body.size() && body[i + 1].is("##"))) {
      for (const Token& token : given[parameter]) put(token, result);
    } else {
      expand(given[parameter], result);
    }
    if (!joins) operand_begin = first;
    if (operand_begin == first) continue;
    if (result[first - 1].is(",")) {
      if (first == result.size()) result.pop_back();  // `, ##__VA_ARGS__` with no arguments
      operand_begin = std::min(operand_begin, result.size());
    } else if (first < result.size()) {
      result[first - 1].text += result[first].text;
      result[first - 1].is_final = false;
      result.erase(result.begin() + first);
    }
  }
  for (Token& token : result) {
    token.begin = use.begin;
    token.end = use.end;
    token.starts_line = false;
  }
  return result;
}

void Macros::expand(TokenSpan in, Tokens& out) {
  if (in.empty()) return;
  const NestingGuard guard(depth_, kMaxNesting, source_, in.front().begin);
  for (Input input(in); !input.empty();) {
    Token token = input.take();
    const auto found = token.kind == Token::Kind::Name ? macros_.find(token.text) : macros_.end();
    token.is_final |= found != macros_.end() && found->second.is_expanding;
    if (token.is("__LINE__")) {
      token.kind = Token::Kind::Number;
      token.text = std::to_string(source_.line_of(token.begin));
    }
    if (found == macros_.end() || token.is_final ||
        (found->second.takes_arguments && (input.empty() || !input.peek().is("(")))) {
      put(std::move(token), out);
      continue;
    }
    if (input.depth() >= kMaxNesting) {
      source_.fail_at(token.begin, "this is nested more than {} deep; split it into simpler steps", kMaxNesting);
    }
    Macro& macro = found->second;
    const std::vector<Tokens> given = macro.takes_arguments ? arguments(macro, token, input) : std::vector<Tokens>{};
    input.put_back(macro, substitute(macro, given, token));
  }
}

}  // namespace warpline::pattern
