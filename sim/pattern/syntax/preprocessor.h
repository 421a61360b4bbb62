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
};

// Applies #define, #undef, the #if family and #pragma unroll. Ignores #include and other pragmas.
Preprocessed preprocess(const SourceText& source, const Tokens& tokens, const Defines& defines);

// What `-D name=value` puts in place of a constant's value: a number as people type it ("1e6", "4k"), or C.
Tokens define_tokens(const std::string& name, const std::string& value, Position at);

}  // namespace warpline::pattern
