#include "sim/lessons/formula.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/units.h"

namespace warpline {
namespace {

constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.[]";
constexpr unsigned kDeepestParentheses = 32;

Fact truth(bool holds) { return {holds ? 1.0 : 0.0, holds ? "true" : "false"}; }

// Both sides of `and` and `or` are worked out, so a misspelt name is found on any GPU.
class FormulaReader {
 public:
  FormulaReader(std::string_view formula, const FactFinder& find) : formula_(formula), rest_(formula), find_(find) {}

  Fact whole() {
    Fact fact = either();
    if (!trim(rest_).empty()) refuse("an operator");
    return fact;
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    fail("the formula '{}' needs {} at '{}'", formula_, wanted, rest_);
  }

  std::string_view next_word() {
    rest_ = trim(rest_);
    return rest_.substr(0, rest_.find_first_not_of(kNameCharacters));
  }

  bool take(std::string_view token) {
    const std::string_view word = next_word();
    if (word.empty() ? !rest_.starts_with(token) : word != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Fact either() {
    Fact left = both();
    while (take("or")) left = truth(both().number != 0 || left.number != 0);
    return left;
  }

  Fact both() {
    Fact left = negation();
    while (take("and")) left = truth(negation().number != 0 && left.number != 0);
    return left;
  }

  Fact negation() {
    std::size_t nots = 0;
    while (take("not")) ++nots;
    if (nots == 0) return comparison();
    return truth((comparison().number != 0) == (nots % 2 == 0));
  }

  Fact comparison() {
    Fact left = sum();
    if (take("==")) return truth(equals(left));
    if (take("!=")) return truth(!equals(left));
    if (take("<=")) return truth(left.number <= sum().number);
    if (take(">=")) return truth(left.number >= sum().number);
    if (take("<")) return truth(left.number < sum().number);
    if (take(">")) return truth(left.number > sum().number);
    return left;
  }

  bool equals(const Fact& left) {
    if (!take("\"")) return left.number == sum().number;
    const std::string_view words = rest_.substr(0, rest_.find('"'));
    rest_.remove_prefix(words.size());
    if (!take("\"")) refuse("a closing quote");
    return left.text == words;
  }

  Fact sum() {
    for (Fact left = product();;) {
      if (take("+")) {
        left = plain_fact(left.number + product().number);
      } else if (take("-")) {
        left = plain_fact(left.number - product().number);
      } else {
        return left;
      }
    }
  }

  Fact product() {
    for (Fact left = operand();;) {
      if (take("*")) {
        left = plain_fact(left.number * operand().number);
      } else if (take("/")) {
        // A table has no figure where nothing was counted, and the sentence about it is then left out.
        const double divisor = operand().number;
        left = plain_fact(divisor == 0 ? 0 : left.number / divisor);
      } else {
        return left;
      }
    }
  }

  Fact operand() {
    if (take("(")) return rest_of_brackets();
    const std::string_view word = next_word();
    if (word.empty()) refuse("a name or a number");
    rest_.remove_prefix(word.size());
    if (const auto number = parse_number(word)) return plain_fact(*number);
    return take("(") ? call(word, rest_of_brackets().number) : find_(word);
  }

  Fact rest_of_brackets() {
    if (++depth_ > kDeepestParentheses)
      fail("the formula '{}' nests more than {} parentheses; simplify it", shorten(formula_, 40), kDeepestParentheses);
    Fact inner = either();
    if (!take(")")) refuse("')'");
    --depth_;
    return inner;
  }

  Fact call(std::string_view function, double number) const {
    if (function == "ceil") return plain_fact(std::ceil(number));
    if (function == "bytes") return size_fact(std::llround(std::max(number, 0.0)));
    if (function == "percent") return {number, fmt::format("{:.0f}%", 100 * number)};
    fail("the formula '{}' calls '{}'; the functions are bytes, ceil and percent", formula_, function);
  }

  std::string_view formula_;
  std::string_view rest_;
  const FactFinder& find_;
  unsigned depth_ = 0;
};

}  // namespace

Fact plain_fact(double number) {
  return {number, number >= 10 ? format_count(std::llround(number)) : fmt::format("{:.2g}", number)};
}

Fact size_fact(Bytes size) {
  const auto number = static_cast<double>(size);
  if (size < kKiB) return {number, fmt::format("{} bytes", size)};
  if (size % kMiB == 0) return {number, fmt::format("{} MiB", size / kMiB)};
  if (size < kMiB && size % kKiB == 0) return {number, fmt::format("{} KiB", size / kKiB)};
  return {number, format_bytes(number)};
}

Fact evaluate_formula(std::string_view formula, const FactFinder& find) { return FormulaReader(formula, find).whole(); }

}  // namespace warpline
