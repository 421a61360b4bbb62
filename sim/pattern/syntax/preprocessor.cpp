#include "sim/pattern/syntax/preprocessor.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "sim/base/text.h"
#include "sim/pattern/syntax/limits.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {
namespace {

using TokenSpan = std::span<const Token>;

class Preprocessor {
 public:
  Preprocessor(const SourceText& source, const Defines& defines) : source_(source), defines_(defines) {}

  Preprocessed run(TokenSpan tokens) {
    const auto is_directive = [](const Token& token) { return token.starts_line && token.is("#"); };
    for (auto first = tokens.begin(); first != tokens.end();) {
      const bool directive = is_directive(*first);
      const auto last = std::find_if(first + 1, tokens.end(), [&](const Token& token) {
        return directive ? token.starts_line : is_directive(token);
      });
      if (directive && last - first > 1) obey({first + 1, last});
      if (!directive && active()) expand({first, last}, result_.tokens);
      first = last;
    }
    if (!conditions_.empty()) source_.fail_at(conditions_.back().at, "this #if never ends; add #endif");
    for (SettableMacro& macro : result_.macros) {
      if (!macros_.contains(macro.name)) continue;
      try {
        expand(Tokens{{Token::Kind::Name, false, macro.at, macro.at, macro.name}}, macro.value);
      } catch (const Error&) {
        macro.value.clear();  // a faulty macro matters only where it is used
      }
    }
    return std::move(result_);
  }

 private:
  struct Macro {
    bool takes_arguments = false;
    std::vector<std::string> parameters;
    Tokens body;
    bool expanding = false;
  };
  struct Condition {
    Position at = 0;
    bool active = false;
    bool decided = false;
  };

  bool active() const { return conditions_.empty() || conditions_.back().active; }

  const Token& name_in(TokenSpan line, std::size_t index) const {
    if (index >= line.size() || line[index].kind != Token::Kind::Name) {
      source_.fail_at(line[index - 1].end, "expected a macro's name here");
    }
    return line[index];
  }

  void obey(TokenSpan line) {
    const Token& word = line[0];
    if (word.is("if") || word.is("ifdef") || word.is("ifndef")) {
      const bool taken = active() && (word.is("if") ? holds(line) : is_defined(name_in(line, 1)) == word.is("ifdef"));
      conditions_.push_back({word.begin, taken, taken || !active()});
    } else if (word.is("elif") || word.is("else") || word.is("endif")) {
      if (conditions_.empty()) source_.fail_at(word.begin, "this #{} has no #if; remove it", word.text);
      Condition& condition = conditions_.back();
      condition.active = !condition.decided && (!word.is("elif") || holds(line));
      condition.decided |= condition.active;
      if (word.is("endif")) conditions_.pop_back();
    } else if (active()) {
      obey_unconditional(line);
    }
  }

  void obey_unconditional(TokenSpan line) {
    const Token& word = line[0];
    if (word.is("define")) {
      define(line);
    } else if (word.is("undef")) {
      macros_.erase(name_in(line, 1).text);
    } else if (word.is("pragma") && line.size() > 1 && line[1].is("unroll")) {
      result_.tokens.push_back({Token::Kind::Unroll, true, word.begin, word.end, "#pragma unroll"});
      result_.tokens.push_back({Token::Kind::Symbol, false, word.begin, word.end, "("});
      expand(line.subspan(2), result_.tokens);
      result_.tokens.push_back({Token::Kind::Symbol, false, line.back().end, line.back().end, ")"});
    } else if (word.is("error")) {
      source_.fail_at(word.begin, "the pattern stops itself with #error");
    } else if (!word.is("include") && !word.is("pragma") && !word.is("warning") && !word.is("line")) {
      source_.fail_at(word.begin, "#{} is not a directive; comments start with //", shorten(word.text, 40));
    }
  }

  void define(TokenSpan line) {
    const Token& name = name_in(line, 1);
    Macro macro;
    std::size_t body = 2;
    macro.takes_arguments = line.size() > 2 && line[2].is("(") && line[2].begin == name.end;
    if (macro.takes_arguments) {
      for (body = 3; body < line.size() && !line[body].is(")"); ++body) {
        if (line[body].is(",")) continue;
        macro.parameters.push_back(line[body].is("...") ? "__VA_ARGS__" : name_in(line, body).text);
      }
      if (body++ == line.size()) source_.fail_at(line.back().end, "expected ')' after the macro's parameters");
    }
    macro.body.assign(line.begin() + body, line.end());
    macros_[name.text] = std::move(macro);
    if (!macros_[name.text].takes_arguments) offer(name);
  }

  // Lets -D set this name.
  void offer(const Token& name) {
    if (offered_.insert(name.text).second) result_.macros.push_back({name.text, name.begin});
    const auto given = defines_.find(name.text);
    if (given != defines_.end()) macros_[name.text] = {.body = define_tokens(name.text, given->second, name.begin)};
  }

  bool is_defined(const Token& name) {
    if (!macros_.contains(name.text)) offer(name);
    return macros_.contains(name.text) || name.is("__CUDACC__") || name.is("__CUDA_ARCH__") || name.is("__cplusplus");
  }

  bool holds(TokenSpan line) {
    Tokens resolved;
    for (std::size_t i = 1; i < line.size(); ++i) {
      Token token = line[i];
      if (token.is("defined")) {
        const bool bracketed = i + 1 < line.size() && line[i + 1].is("(");
        token.text = is_defined(name_in(line, i + (bracketed ? 2 : 1))) ? "1" : "0";
        token.kind = Token::Kind::Number;
        i += bracketed ? 3 : 1;
      } else if (token.kind == Token::Kind::Name) {
        is_defined(token);
      }
      resolved.push_back(std::move(token));
    }
    Tokens expanded;
    expand(resolved, expanded);
    if (expanded.empty()) source_.fail_at(line[0].end, "expected a condition here");
    return value_of(Parser(source_, std::move(expanded), {}).parse_lone_expression()) != 0;
  }

  std::uint64_t value_of(const Expr& expr) const {
    constexpr std::uint64_t kArchitecture = 900;
    if (expr.kind == Expr::Kind::Integer) return expr.bits;
    if (expr.kind == Expr::Kind::Name) return expr.text == "__CUDA_ARCH__" ? kArchitecture : expr.text == "true";
    std::vector<std::uint64_t> in;
    in.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) in.push_back(value_of(operand));
    if (expr.kind == Expr::Kind::Conditional) return in[0] != 0 ? in[1] : in[2];
    if (expr.kind == Expr::Kind::Unary && expr.text == "!") return in[0] == 0;
    if (expr.kind == Expr::Kind::Unary && expr.text == "-") return 0 - in[0];
    const BinaryOperator* found = expr.kind == Expr::Kind::Binary ? find_binary_operator(expr.text) : nullptr;
    if (found == nullptr) source_.fail_at(expr.at, "#if takes only integers, macros and operators");
    if (expr.text == "&&" || expr.text == "||") return fold(found->op, Scalar::Long, in[0] != 0, in[1] != 0);
    return fold(found->op, Scalar::Long, in[found->swapped ? 1 : 0], in[found->swapped ? 0 : 1]);
  }

  void put(const Token& token, Tokens& out) {
    tokens_made_ += 1 + token.text.size() / 64;
    if (tokens_made_ > 4 * kMaxTokens || out.size() == kMaxTokens) {
      source_.fail_at(token.begin, "macros expand to more than {} tokens; use loops", format_count(kMaxTokens));
    }
    out.push_back(token);
  }

  // Reads the arguments that open at in[position], and leaves `position` on their ')'.
  std::vector<Tokens> arguments(const Macro& macro, TokenSpan in, std::size_t& position) {
    const Token& name = in[position - 1];
    const bool variadic = !macro.parameters.empty() && macro.parameters.back() == "__VA_ARGS__";
    std::vector<Tokens> result(1);
    for (unsigned depth = 0;;) {
      if (++position == in.size()) source_.fail_at(name.begin, "this use of '{}' never ends; add ')'", name.text);
      const Token& token = in[position];
      if (token.is(")") && depth-- == 0) break;
      if (token.is("(")) ++depth;
      if (token.is(",") && depth == 0 && !(variadic && result.size() == macro.parameters.size())) {
        result.emplace_back();
      } else {
        put(token, result.back());
      }
    }
    if (variadic && result.size() + 1 == macro.parameters.size()) result.emplace_back();
    if (macro.parameters.empty() && result[0].empty()) result.pop_back();
    if (result.size() != macro.parameters.size()) {
      source_.fail_at(name.begin, "'{}' takes {} arguments, not {}", name.text, macro.parameters.size(), result.size());
    }
    return result;
  }

  Tokens substitute(const Macro& macro, const std::vector<Tokens>& given, Position begin, Position end) {
    Tokens result;
    const Tokens& body = macro.body;
    for (std::size_t i = 0; i < body.size(); ++i) {
      if (body[i].is("##") || body[i].is("#")) continue;
      const bool joins = i > 0 && body[i - 1].is("##");
      const std::size_t first = result.size();
      const auto parameter = std::find(macro.parameters.begin(), macro.parameters.end(), body[i].text);
      if (i > 0 && body[i - 1].is("#")) {
        put({Token::Kind::String, false, begin, end, "\"\""}, result);
      } else if (parameter == macro.parameters.end()) {
        put({body[i].kind, false, begin, end, body[i].text}, result);
      } else if (joins || (i + 1 < body.size() && body[i + 1].is("##"))) {
        for (const Token& token : given[parameter - macro.parameters.begin()]) put(token, result);
      } else {
        expand(given[parameter - macro.parameters.begin()], result);
      }
      if (joins && first > 0 && first < result.size() && result[first - 1].kind <= Token::Kind::Number) {
        result[first - 1].text += result[first].text;
        result.erase(result.begin() + first);
      }
    }
    for (Token& token : result) {
      token.begin = begin;
      token.end = end;
    }
    return result;
  }

  void expand(TokenSpan in, Tokens& out) {
    for (std::size_t i = 0; i < in.size(); ++i) {
      const Token& token = in[i];
      const auto found = token.kind == Token::Kind::Name ? macros_.find(token.text) : macros_.end();
      if (found == macros_.end() || found->second.expanding ||
          (found->second.takes_arguments && (i + 1 == in.size() || !in[i + 1].is("(")))) {
        put(token, out);
        continue;
      }
      const NestingGuard guard(depth_, kMaxNesting, source_, token.begin);
      Macro& macro = found->second;
      const std::vector<Tokens> given = macro.takes_arguments ? arguments(macro, in, ++i) : std::vector<Tokens>{};
      const Tokens replacement = substitute(macro, given, token.begin, in[i].end);
      macro.expanding = true;
      expand(replacement, out);
      macro.expanding = false;
    }
  }

  const SourceText& source_;
  const Defines& defines_;
  std::map<std::string, Macro> macros_;
  NameSet offered_;
  std::vector<Condition> conditions_;
  Preprocessed result_;
  std::size_t tokens_made_ = 0;
  unsigned depth_ = 0;
};

}  // namespace

Preprocessed preprocess(const SourceText& source, const Tokens& tokens, const Defines& defines) {
  return Preprocessor(source, defines).run(tokens);
}

Tokens define_tokens(const std::string& name, const std::string& value, Position at) {
  constexpr double kLargestExact = 0x1p53;
  const std::string origin = "-D " + printable(name);
  const std::optional<double> number = parse_number(value);
  if (number && *number == std::trunc(*number) && std::abs(*number) < kLargestExact) {
    return tokenize_at(std::to_string(static_cast<std::int64_t>(*number)), origin, at);
  }
  if (const auto size = number ? std::nullopt : parse_size(value))
    return tokenize_at(std::to_string(*size), origin, at);
  Tokens tokens = tokenize_at(value, origin, at);
  if (tokens.empty() || std::any_of(tokens.begin(), tokens.end(), [](const Token& token) { return token.is(","); })) {
    fail("{}={}: give one value with no commas, as in {}=1024", origin, shorten(value, 40), origin);
  }
  const bool is_formula =
      std::any_of(tokens.begin(), tokens.end(), [](const Token& token) { return token.kind == Token::Kind::Symbol; });
  return is_formula ? tokenize_at("(" + value + ")", origin, at) : tokens;
}

}  // namespace warpline::pattern
