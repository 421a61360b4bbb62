#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/io/words.h"

// Cells of a table that hold several numbers. Everything here throws ParseError.
namespace warpline {

template <typename Value>
Value whole_number_from(std::string_view text, std::string_view what) {
  constexpr double kLargestExact = 9e15;
  constexpr auto kLeast = static_cast<double>(std::numeric_limits<Value>::min());
  constexpr double kMost = std::min(kLargestExact, static_cast<double>(std::numeric_limits<Value>::max()));
  const std::optional<double> number = parse_number(text);
  if (!number || *number != std::trunc(*number) || *number < kLeast || *number > kMost) {
    reject("'{}' is no whole number that fits the {}", shorten(text, 40), what);
  }
  return static_cast<Value>(*number);
}

// The fields of a cell such as "element=4 box=32x64", each of which must be taken.
class CellFields {
 public:
  // Errors call the cell `what`, and show the `example`.
  CellFields(std::string_view cell, std::string_view what, std::string_view example) : what_(what), example_(example) {
    for (Words words(cell); !words.done();) {
      const std::string word = to_lower(words.next());
      const std::size_t equals = word.find('=');
      if (equals == word.npos || !values_.emplace(word.substr(0, equals), word.substr(equals + 1)).second)
        reject("'{}' is not a new field of the {} (write it as '{}')", shorten(word, 40), what_, example_);
    }
  }

  std::size_t count_of(const std::string& name) const {
    return values_.contains(name) ? split(values_.at(name), 'x').size() : 0;
  }

  template <typename Value>
  void take(const std::string& name, std::span<Value> into, bool is_needed) {
    const auto field = values_.extract(name);
    if (!field && is_needed && !into.empty()) reject("the {} lacks its {} (write it as '{}')", what_, name, example_);
    if (!field) return;
    const std::vector<std::string_view> parts = split(field.mapped(), 'x');
    if (parts.size() != into.size())
      reject("the {}'s {} has {} numbers, and needs {}", what_, name, parts.size(), into.size());
    for (std::size_t i = 0; i < parts.size(); ++i)
      into[i] = whole_number_from<Value>(parts[i], fmt::format("{}'s {}", what_, name));
  }

  void finish() const {
    if (!values_.empty())
      reject("a {} has no field '{}' (write it as '{}')", what_, shorten(values_.begin()->first, 40), example_);
  }

 private:
  std::string_view what_;
  std::string_view example_;
  std::map<std::string, std::string> values_;
};

}  // namespace warpline
