#include "sim/trace/io/words.h"

#include <charconv>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"

namespace warpline {

Dim3 Words::triple(const char* what) {
  std::string_view word = peek();
  if (word.starts_with('(') && word.ends_with(')')) word = word.substr(1, word.size() - 2);
  Dim3 result;
  const char* at = word.data();
  const char* const end = at + word.size();
  for (std::uint32_t* part : {&result.x, &result.y, &result.z}) {
    if (part != &result.x && (at == end || *at++ != ',')) expected(what);
    const auto parsed = std::from_chars(at, end, *part);
    if (parsed.ec != std::errc{}) expected(what);
    at = parsed.ptr;
  }
  if (at != end) expected(what);
  next();
  return result;
}

bool Words::fits(std::string_view digits, int base) {
  std::uint64_t value = 0;
  return std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ec == std::errc{};
}

void Words::expected(const char* what) const {
  if (peek().empty()) reject("the line ends where {} should be", what);
  reject("expected {}, but found '{}'", what, shorten(peek().substr(0, 200), 40));
}

}  // namespace warpline
