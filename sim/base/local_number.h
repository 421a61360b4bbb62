#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers as a locale or a spreadsheet prints them: "1,234.5", "1.234,5", "1 234", "12,34,567", "1'234".
namespace warpline {

// Takes such a number off the front of `text`, less the blanks and apostrophes that group its digits. Empty if there
// is none.
std::string take_local_number(std::string_view& text);

enum class DecimalMark : char {
  Unseen = 0,
  Point = '.',
  Comma = ',',
  Either = '?',  // as in "1,234"
};

// What one number shows of the convention that it was written in.
DecimalMark decimal_mark_of(std::string_view number);

// The convention under which the mark of a number such as "1,234" groups digits.
DecimalMark decimal_mark_if_whole(std::string_view number);

// The number as parse_number() reads it. Empty if its other marks do not part groups of digits, as in a date.
std::optional<std::string> plain_number(std::string_view number, DecimalMark mark);

}  // namespace warpline
