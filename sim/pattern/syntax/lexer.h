#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/pattern/syntax/source_text.h"

namespace warpline::pattern {

struct Token {
  // Unroll and Registers stand for those pragmas; the count follows in parentheses.
  enum class Kind : std::uint8_t { Name, Number, Character, String, Symbol, Unroll, Registers, End };

  Kind kind = Kind::End;
  bool starts_line = false;
  Position begin = 0;  // a token out of a macro has the place of the macro's use
  Position end = 0;
  std::string text;
  bool is_final = false;      // a macro's name within its own expansion, which is never expanded again
  std::uint16_t packing = 0;  // of the #pragma pack in force; 0 for none

  bool is(std::string_view spelling) const { return text == spelling; }
};

using Tokens = std::vector<Token>;

// Any stray character is a Symbol, so that code which is never parsed may hold anything. Reads to the text's end.
Tokens tokenize(const SourceText& source, Position begin = 0);

// The tokens of text that is not in the file, all placed at `at`.
Tokens tokenize_at(std::string_view text, const std::string& origin, Position at);

}  // namespace warpline::pattern
