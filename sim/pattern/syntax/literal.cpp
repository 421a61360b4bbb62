#include <charconv>
#include <limits>

#include "sim/base/text.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {
namespace {

// C's rule: the first type that holds the value, among those that the suffix and the base allow.
Scalar integer_literal_type(std::uint64_t value, std::string_view suffix, int base) {
  const bool is_unsigned = suffix.find('u') != std::string_view::npos;
  if (suffix.find('l') == std::string_view::npos) {
    if (!is_unsigned && value <= std::numeric_limits<std::int32_t>::max()) return Scalar::Int;
    if ((is_unsigned || base != 10) && value <= std::numeric_limits<std::uint32_t>::max()) return Scalar::Unsigned;
  }
  return is_unsigned || value > std::numeric_limits<std::int64_t>::max() ? Scalar::UnsignedLong : Scalar::Long;
}

}  // namespace

Expr parse_literal(const SourceText& source, const Token& token) {
  Expr literal{.kind = Expr::Kind::Integer, .begin = token.begin, .end = token.end, .at = token.begin};
  if (token.kind == Token::Kind::Character) {
    constexpr std::string_view kEscapes = "0abtnvfr";
    const bool escaped = token.text[1] == '\\';
    if (token.text.size() != (escaped ? 4 : 3)) source.fail_at(token.begin, "write this character as a number");
    const char c = token.text[escaped ? 2 : 1];
    const std::size_t escape = escaped ? kEscapes.find(c) : std::string_view::npos;
    const bool is_octal = escaped && c >= '1' && c <= '7';
    literal.bits = is_octal ? c - '0' : escape == std::string_view::npos ? c : "\0\a\b\t\n\v\f\r"[escape];
    literal.type.name = "char";
    return literal;
  }
  std::string text = to_lower(token.text);
  std::erase(text, '\'');
  const char* const end = text.data() + text.size();
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0b") ? 2 : text.starts_with('0') ? 8 : 10;
  const bool prefixed = base == 16 || base == 2;
  if (!prefixed && text.find_first_of(".e") != std::string::npos) {
    const auto [real, length] = leading_number(text).value_or(std::pair(0.0, 0));
    const std::string_view suffix = std::string_view(text).substr(length);
    literal.kind = Expr::Kind::Real;
    literal.real = real;
    literal.scalar = suffix == "f" ? Scalar::Float : Scalar::Double;
    if (suffix.empty() || suffix == "f" || suffix == "l") return literal;
  } else {
    const auto [rest, error] = std::from_chars(text.data() + (prefixed ? 2 : 0), end, literal.bits, base);
    const std::string_view suffix(rest, end);
    literal.scalar = integer_literal_type(literal.bits, suffix, base);
    literal.text = suffix;
    if (suffix.find("ll") != suffix.npos)
      literal.type.name = is_signed(literal.scalar) ? "long long" : "unsigned long long";
    if (error == std::errc{} && suffix.size() <= 3 && suffix.find_first_not_of("ul") == std::string_view::npos) {
      return literal;
    }
  }
  source.fail_at(token.begin, "'{}' is not a number of at most 64 bits; write it as in C: 4096, 0x1000, 1.5f",
                 shorten(token.text, 40));
}

}  // namespace warpline::pattern
