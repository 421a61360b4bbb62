#include "sim/pattern/syntax/lexer.h"

#include <algorithm>
#include <array>

#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

// Code copied from a web page brings no-break and zero-width spaces.
std::size_t blank_length(std::string_view text) {
  for (const std::string_view blank : {" ", "\t", "\f", "\v", "\\\n", "\u00a0", "\u200b", "\ufeff"}) {
    if (text.starts_with(blank)) return blank.size();
  }
  if (!text.starts_with("//")) return 0;
  std::size_t end = text.find('\n');
  while (end != text.npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

std::size_t number_length(std::string_view text) {
  const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
  std::size_t n = 1;
  for (; n < text.size(); ++n) {
    const char c = text[n];
    const bool sign = (c == '+' || c == '-') && exponents.find(text[n - 1]) != std::string_view::npos;
    if (!is_digit(c) && !is_letter(c) && c != '.' && c != '\'' && !sign) break;
  }
  return n;
}

// 0 if the quote does not close on its line.
std::size_t quoted_length(std::string_view text) {
  for (std::size_t n = 1; n < text.size() && text[n] != '\n'; n += text[n] == '\\' ? 2 : 1) {
    if (text[n] == text[0]) return n + 1;
  }
  return 0;
}

// R"tag(...)tag", which may hold quotes and line ends. 0 if that is not what comes next.
std::size_t raw_string_length(std::string_view text) {
  constexpr std::size_t kLongestOpening = 19;
  const std::size_t open = text.starts_with("R\"") ? text.substr(0, kLongestOpening).find('(') : text.npos;
  if (open == text.npos) return 0;
  const std::string close = ")" + std::string(text.substr(2, open - 2)) + '"';
  const std::size_t end = text.find(close, open);
  return end == text.npos ? text.size() : end + close.size();
}

std::pair<Token::Kind, std::size_t> scan_token(std::string_view text) {
  static constexpr std::array<std::string_view, 26> kSymbols = {
      "<<<", ">>>", "<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
      "++",  "--",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "->", "::", "##"};
  if (const std::size_t length = raw_string_length(text)) return {Token::Kind::String, length};
  std::size_t n = 1;
  if (is_letter(text[0])) {
    while (n < text.size() && (is_letter(text[n]) || is_digit(text[n]))) ++n;
    return {Token::Kind::Name, n};
  }
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {Token::Kind::Number, number_length(text)};
  }
  if (text[0] == '"' || text[0] == '\'') {
    const std::size_t length = quoted_length(text);
    if (length != 0) return {text[0] == '"' ? Token::Kind::String : Token::Kind::Character, length};
  }
  for (const std::string_view symbol : kSymbols) {
    if (text.starts_with(symbol)) return {Token::Kind::Symbol, symbol.size()};
  }
  while (n < text.size() && (text[n] & 0xc0) == 0x80) ++n;
  return {Token::Kind::Symbol, n};
}

}  // namespace

Tokens tokenize(const SourceText& source, Position begin) {
  Tokens tokens;
  bool starts_line = true;
  for (Position at = begin; at < source.text().size();) {
    const std::string_view rest = source.text().substr(at);
    if (rest[0] == '\n') {
      starts_line = true;
      ++at;
    } else if (const std::size_t blank = blank_length(rest)) {
      at += blank;
    } else if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) source.fail_at(at, "this comment never ends; close it with */");
      at += end + 2;
    } else {
      if (tokens.size() == kMaxTokens) {
        source.fail_at(at, "a pattern may hold {} tokens at most; use loops", format_count(kMaxTokens));
      }
      const auto [kind, length] = scan_token(rest);
      tokens.push_back({kind, starts_line, at, static_cast<Position>(at + length), std::string(rest, 0, length)});
      starts_line = false;
      at += length;
    }
  }
  return tokens;
}

Tokens tokenize_at(std::string_view text, const std::string& origin, Position at) {
  Tokens tokens = tokenize(SourceText(text, origin));
  for (Token& token : tokens) {
    token.begin = token.end = at;
    token.starts_line = false;
  }
  return tokens;
}

}  // namespace warpline::pattern
