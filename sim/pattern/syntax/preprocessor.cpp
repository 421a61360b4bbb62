#include "sim/pattern/syntax/preprocessor.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <utility>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/pattern/syntax/condition.h"
#include "sim/pattern/syntax/dialect.h"
#include "sim/pattern/syntax/headers.h"
#include "sim/pattern/syntax/limits.h"
#include "sim/pattern/syntax/macros.h"

namespace warpline::pattern {
namespace {

std::string_view unquoted(const Token& string) {
  return std::string_view(string.text).substr(1, string.text.size() - 2);
}

class Preprocessor {
 public:
  Preprocessor(SourceText& source, const Defines& defines, const std::vector<std::string>& predefined)
      : source_(source), defines_(defines), macros_(source) {
    for (const std::string& macro : predefined) {
      const Tokens line = tokenize(SourceText(macro, source.file()));
      predefined_.insert(line.front().text);
      macros_.define(line);
    }
  }

  Preprocessed run(TokenSpan tokens) {
    read(tokens);
    flush();
    if (defines_.contains("NDEBUG")) offer({.text = "NDEBUG"});
    result_.has_assertions = !macros_.contains("NDEBUG");
    for (SettableMacro& macro : result_.macros) {
      if (!macros_.contains(macro.name)) continue;
      try {
        macros_.expand(Tokens{{Token::Kind::Name, false, macro.at, macro.at, macro.name}}, macro.value);
      } catch (const Error&) {
        macro.value.clear();  // a faulty macro matters only where it is used
      }
    }
    return std::move(result_);
  }

 private:
  struct Condition {
    Position at = 0;
    bool active = false;
    bool decided = false;
  };

  bool active() const { return conditions_.empty() || conditions_.back().active; }

  // One file.
  void read(TokenSpan tokens) {
    const std::size_t outer_conditions = conditions_.size();
    const auto is_directive = [](const Token& token) { return token.starts_line && token.is("#"); };
    for (auto first = tokens.begin(); first != tokens.end();) {
      const bool directive = is_directive(*first);
      const auto last = std::find_if(first + 1, tokens.end(), [&](const Token& token) {
        return directive ? token.starts_line : is_directive(token);
      });
      if (directive && last - first > 1) obey({first + 1, last});
      if (!directive && active()) text_.insert(text_.end(), first, last);
      first = last;
    }
    if (conditions_.size() > outer_conditions)
      source_.fail_at(conditions_.back().at, "this #if never ends; add #endif");
  }

  // Text waits until the macros are about to change, so that an #if may stand among a macro's arguments.
  void flush() {
    Tokens expanded;
    macros_.expand(std::exchange(text_, {}), expanded);
    for (std::size_t i = 0; i < expanded.size(); ++i) {
      if (expanded[i].is("_Pragma") && i + 3 < expanded.size() && expanded[i + 2].kind == Token::Kind::String) {
        const Tokens words = tokenize_at(unquoted(expanded[i + 2]), source_.file(), expanded[i].begin);
        if (!words.empty()) pragma(words);
        i += 3;
      } else {
        result_.tokens.push_back(std::move(expanded[i]));
        result_.tokens.back().packing = packings_.back();
      }
    }
    if (result_.tokens.size() > kMaxTokens) {
      source_.fail_at(result_.tokens.back().begin, "a pattern may hold {} tokens at most; use loops",
                      format_count(kMaxTokens));
    }
  }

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
      flush();
      obey_unconditional(line);
    }
  }

  void obey_unconditional(TokenSpan line) {
    const Token& word = line[0];
    if (word.is("define")) {
      const Token& name = name_in(line, 1);
      if (!macros_.define(line.subspan(1))) offer(name);
    } else if (word.is("undef")) {
      macros_.undefine(name_in(line, 1).text);
    } else if (word.is("include")) {
      include(line);
    } else if (word.is("pragma")) {
      if (line.size() > 1) pragma(line.subspan(1));
    } else if (word.is("error")) {
      source_.fail_at(word.begin, "the pattern stops itself with #error");
    } else if (!word.is("warning") && !word.is("line")) {
      source_.fail_at(word.begin, "#{} is not a directive; comments start with //", shorten(word.text, 40));
    }
  }

  static std::string identity_of(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(path, ignored).string();
  }

  void include(TokenSpan line) {
    Tokens name;
    if (line.size() > 1 && !line[1].is("<")) macros_.expand(line.subspan(1), name);
    if (name.empty() || name[0].kind != Token::Kind::String) return;
    const std::optional<std::string> path = find_header(source_.file_of(line[0].begin), unquoted(name[0]));
    if (!path) {
      if (!is_system_header(unquoted(name[0]))) result_.missing_headers.emplace_back(unquoted(name[0]));
      return;
    }
    if (read_once_.contains(identity_of(*path))) return;
    if (++includes_ > kMaxIncludes || include_depth_ == kMaxNesting) {
      source_.fail_at(line[1].begin, "headers include each other without end; start each with #pragma once");
    }
    const NestingGuard guard(include_depth_, kMaxNesting, source_, line[1].begin);
    const auto [header, is_new] = headers_.try_emplace(identity_of(*path));
    if (is_new) header->second = tokenize(source_, source_.add_file(read_text_file(*path, kMaxFileSize), *path));
    read(header->second);
  }

  void pragma(TokenSpan words) {
    const Token& word = words[0];
    if (word.is("unroll")) {
      counted_pragma(Token::Kind::Unroll, word, words.subspan(1));
    } else if (word.is("nounroll")) {
      counted_pragma(Token::Kind::Unroll, word, tokenize_at("1", source_.file(), word.end));
    } else if (word.is("warpline")) {
      if (words.size() < 3 || !words[1].is("registers")) {
        source_.fail_at(word.begin, "warpline has one pragma; write it as `#pragma warpline registers 64`");
      }
      counted_pragma(Token::Kind::Registers, word, words.subspan(2));
    } else if (word.is("once")) {
      read_once_.insert(identity_of(source_.file_of(word.begin)));
    } else if (word.is("pack")) {
      pack(words);
    } else if (word.is("pop_macro")) {
      source_.fail_at(word.begin, "a pattern cannot take pop_macro; #define the macro again instead");
    }
  }

  void counted_pragma(Token::Kind kind, const Token& word, TokenSpan count) {
    result_.tokens.push_back({kind, true, word.begin, word.end, "#pragma " + word.text});
    result_.tokens.push_back({Token::Kind::Symbol, false, word.begin, word.end, "("});
    macros_.expand(count, result_.tokens);
    result_.tokens.push_back({Token::Kind::Symbol, false, word.end, word.end, ")"});
  }

  // pack(N), pack(), pack(push), pack(push, N) or pack(pop).
  void pack(TokenSpan words) {
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word, &Token::text) > 0; };
    if (has("push")) packings_.push_back(packings_.back());
    if (has("pop") && packings_.size() > 1) packings_.pop_back();
    if (!has("push") && !has("pop")) packings_.back() = 0;
    for (const Token& word : words) {
      if (word.kind == Token::Kind::Number)
        packings_.back() = std::clamp(parse_number(word.text).value_or(1), 0.0, 4096.0);
    }
  }

  // Lets -D set this name.
  void offer(const Token& name) {
    if (offered_.insert(name.text).second) result_.macros.push_back({name.text, name.begin});
    const auto given = defines_.find(name.text);
    if (given != defines_.end()) macros_.define(name.text, define_tokens(name.text, given->second, name.begin));
  }

  bool is_defined(const Token& name) {
    if (!macros_.contains(name.text) || (predefined_.contains(name.text) && defines_.contains(name.text))) offer(name);
    return macros_.contains(name.text);
  }

  bool holds(TokenSpan line) {
    Tokens resolved;
    for (std::size_t i = 1; i < line.size(); ++i) {
      Token token = line[i];
      const auto become = [&token](bool truth) {
        token = {Token::Kind::Number, false, token.begin, token.end, truth ? "1" : "0"};
      };
      if (token.is("defined")) {
        const bool bracketed = i + 1 < line.size() && line[i + 1].is("(");
        become(is_defined(name_in(line, i + (bracketed ? 2 : 1))));
        i += bracketed ? 3 : 1;
      } else if (token.is("__has_include") && i + 2 < line.size()) {
        const Token& name = line[i + 2];
        std::string bracketed;
        for (i += 2; i + 1 < line.size() && !line[i].is(")"); ++i)
          bracketed += line[i].is("<") || line[i].is(">") ? "" : line[i].text;
        const bool is_quoted = name.kind == Token::Kind::String;
        if (!is_quoted && !is_system_header(bracketed)) {
          source_.fail_at(name.begin, "whether <{}> is installed is not known here; write 1 or 0 in place of this test",
                          shorten(bracketed, 64));
        }
        become(!is_quoted || find_header(source_.file_of(name.begin), unquoted(name)));
      } else if (token.kind == Token::Kind::Name) {
        is_defined(token);
      }
      resolved.push_back(std::move(token));
    }
    Tokens expanded;
    macros_.expand(resolved, expanded);
    if (expanded.empty()) source_.fail_at(line[0].end, "expected a condition here");
    return condition_holds(source_, std::move(expanded));
  }

  SourceText& source_;
  const Defines& defines_;
  std::set<std::string> predefined_;
  Macros macros_;
  std::set<std::string> offered_;
  std::vector<Condition> conditions_;
  std::vector<std::uint16_t> packings_{0};
  std::map<std::string, Tokens> headers_;
  std::set<std::string> read_once_;
  unsigned includes_ = 0;
  unsigned include_depth_ = 0;
  Tokens text_;  // not yet expanded
  Preprocessed result_;
};

}  // namespace

Preprocessed preprocess(SourceText& source, const Tokens& tokens, const Defines& defines,
                        std::uint32_t compute_capability, std::uint32_t warp_size) {
  return Preprocessor(source, defines, predefined_macros(source.dialect(), compute_capability, warp_size)).run(tokens);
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
