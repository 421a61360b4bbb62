#include "sim/pattern/syntax/parser.h"

#include <algorithm>
#include <utility>

#include "sim/base/text.h"

namespace warpline::pattern {

Parser::Parser(const SourceText& source, Tokens tokens, NameSet type_names)
    : source_(source), tokens_(std::move(tokens)), type_names_(std::move(type_names)), builtin_types_(type_names_) {
  if (source.dialect() == Dialect::OpenCl) tokens_ = with_cuda_keywords(tokens_);
  const Position end = tokens_.empty() ? 0 : tokens_.back().end;
  tokens_.push_back({.begin = end, .end = end});
}

const Token& Parser::peek(std::size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

const Token& Parser::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::End) ++next_;
  return token;
}

bool Parser::accept(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  take();
  return true;
}

void Parser::expect(std::string_view spelling) {
  if (accept(spelling)) return;
  if (spelling == ";" && next_ > 0 && peek().starts_line) {
    source_.fail_at(tokens_[next_ - 1].end, "expected ';' at the end of this line");
  }
  expected(fmt::format("'{}'", spelling));
}

void Parser::expected(std::string_view what) const {
  if (peek().kind == Token::Kind::End) source_.fail_at(peek().begin, "expected {}, but the text ends here", what);
  source_.fail_at(peek().begin, "expected {} before '{}'", what, shorten(peek().text, 40));
}

std::string Parser::take_name(std::string_view what) {
  if (peek().kind != Token::Kind::Name) expected(what);
  return take().text;
}

// Takes and gives a distance from the next token.
std::size_t Parser::after_brackets(std::size_t open) const {
  const Token& opener = peek(open);
  const std::string_view close = opener.is("(") ? ")" : opener.is("[") ? "]" : opener.is("<") ? ">" : "}";
  std::size_t depth = 0;
  for (std::size_t ahead = open; peek(ahead).kind != Token::Kind::End; ++ahead) {
    if (peek(ahead).is(opener.text)) ++depth;
    if (peek(ahead).is(close) && --depth == 0) return ahead + 1;
    if (opener.is("<") && peek(ahead).is(";")) break;
    // As in vector<vector<int>>.
    if (opener.is("<") && depth > 1 && (peek(ahead).is(">>") || peek(ahead).is(">>>"))) {
      depth -= std::min(depth, peek(ahead).text.size());
      if (depth == 0) return ahead + 1;
    }
  }
  source_.fail_at(opener.begin, "this '{}' is never closed; add the matching '{}'", opener.text, close);
}

std::size_t Parser::after_namespaces(std::size_t ahead) const {
  if (peek(ahead).is("::")) ++ahead;
  while (peek(ahead).kind == Token::Kind::Name && peek(ahead + 1).is("::")) ahead += 2;
  return ahead;
}

std::string Parser::qualified_name(std::string_view what) {
  std::string written;
  for (const std::size_t last = next_ + after_namespaces(0); next_ < last;) written += take().text;
  return written + take_name(what);
}

// Beyond C++, a name may be declared after the function that uses it, and may lack its namespaces if no other is like
// it.
Keys Parser::keys_of(const std::string& written) const {
  Keys keys = namespaces_.look_up(written, space_, next_);
  if (keys.empty()) keys = namespaces_.look_up(written, space_, tokens_.size());
  if (keys.empty() && !builtin_types_.contains(written)) keys = namespaces_.anywhere(written);
  if (keys.empty()) keys = {written};
  return keys;
}

}  // namespace warpline::pattern
