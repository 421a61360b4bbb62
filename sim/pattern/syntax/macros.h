#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/pattern/syntax/lexer.h"

namespace warpline::pattern {

using TokenSpan = std::span<const Token>;

// The macros that are defined, and their expansion by C's rules.
class Macros {
 public:
  explicit Macros(const SourceText& source) : source_(source) {}

  // `line` is a #define, from the macro's name on. Returns whether the macro takes arguments.
  bool define(TokenSpan line);
  void define(const std::string& name, Tokens body) { macros_[name] = {.body = std::move(body)}; }
  void undefine(const std::string& name) { macros_.erase(name); }
  bool contains(const std::string& name) const { return macros_.contains(name); }

  void expand(TokenSpan in, Tokens& out);

 private:
  struct Macro {
    bool takes_arguments = false;
    bool is_variadic = false;
    std::vector<std::string> parameters;
    Tokens body;
    bool is_expanding = false;
  };
  class Input;

  void put(Token token, Tokens& out);
  std::vector<Tokens> arguments(const Macro& macro, Token& name, Input& input);
  Tokens substitute(const Macro& macro, const std::vector<Tokens>& given, const Token& use);

  const SourceText& source_;
  std::map<std::string, Macro> macros_;
  std::size_t tokens_made_ = 0;
  unsigned depth_ = 0;
};

}  // namespace warpline::pattern
