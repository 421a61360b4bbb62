#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/pattern/syntax/lexer.h"

namespace warpline::pattern {

using Defines = std::map<std::string, std::string>;

// A macro without parameters, or a name that #if tests: either can be set by -D.
struct SettableMacro {
  std::string name;
  Position at = 0;
  Tokens value;  // expanded
};

struct Preprocessed {
  Tokens tokens;
  std::vector<SettableMacro> macros;
  std::vector<std::string> missing_headers;
  bool has_assertions = true;  // NDEBUG is not defined
};

// Obeys the directives. A header in quotes is added to `source`, and one in angle brackets is skipped.
Preprocessed preprocess(SourceText& source, const Tokens& tokens, const Defines& defines,
                        std::uint32_t compute_capability, std::uint32_t warp_size);

// What `-D name=value` puts in place of a constant's value: a number as people type it ("1e6", "4k"), or C.
Tokens define_tokens(const std::string& name, const std::string& value, Position at);

}  // namespace warpline::pattern
