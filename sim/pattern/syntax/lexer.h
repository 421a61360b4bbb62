#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/pattern/syntax/source_text.h"

namespace warpline::pattern {

struct Token {
  // Unroll stands for "#pragma unroll"; its count follows in parentheses.
  enum class Kind : std::uint8_t { Name, Number, Character, String, Symbol, Unroll, End };

  Kind kind = Kind::End;
  bool starts_line = false;
  Position begin = 0;  // a token out of a macro has the place of the macro's use
  Position end = 0;
  std::string text;

  bool is(std::string_view spelling) const { return text == spelling; }
};

using Tokens = std::vector<Token>;

// Any stray character is a Symbol, so that code which is never parsed may hold anything.
Tokens tokenize(const SourceText& source);

// The tokens of text that is not in the file, all placed at `at`.
Tokens tokenize_at(std::string_view text, const std::string& origin, Position at);

}  // namespace warpline::pattern
