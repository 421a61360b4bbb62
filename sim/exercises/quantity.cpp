#include "sim/exercises/quantity.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/local_number.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/base/words.h"

namespace warpline::exercises {
namespace {

struct Suffix {
  Unit unit;
  double scale;
  std::string_view spellings;
};

constexpr auto kSuffixes = std::to_array<Suffix>({
    {Unit::Share, 0.01, "% percent percentage pct point points"},
    {Unit::Size, 1, "b byte bytes"},
    {Unit::Size, kKiB, "kb kib kilobyte kilobytes kibibyte kibibytes"},
    {Unit::Size, kMiB, "mb mib megabyte megabytes mebibyte mebibytes"},
    {Unit::Size, kGiB, "gb gib gigabyte gigabytes"},
    {Unit::Time, 1e-9, "ns nanosecond nanoseconds"},
    {Unit::Time, 1e-6, "us \u00B5s \u03BCs microsecond microseconds"},
    {Unit::Time, 1e-3, "ms millisecond milliseconds"},
    {Unit::Time, 1, "s sec second seconds"},
});

const Suffix* find_suffix(std::string_view word) {
  const auto found =
      std::ranges::find_if(kSuffixes, [&](const Suffix& suffix) { return is_among(suffix.spellings, word); });
  return found == kSuffixes.end() ? nullptr : &*found;
}

// The first word after a number, without the punctuation around it.
std::string word_after(std::string_view rest) {
  for (const std::string_view space : {"\u00A0", "\u202F"}) {
    if (rest.starts_with(space)) rest.remove_prefix(space.size());
  }
  rest = trim(rest);
  return to_lower(rest.substr(0, rest.find_first_of(" \t.,;!?)")));
}

double value_of_digits(const std::string& digits, bool is_whole, const std::string& shown) {
  DecimalMark mark = decimal_mark_of(digits);
  if (mark == DecimalMark::Either) {
    if (!is_whole && digits.find(',') != std::string::npos)
      fail("the comma in '{}' may mark thousands or decimals; leave it out, or write a point", shown);
    mark = is_whole ? decimal_mark_if_whole(digits) : DecimalMark::Point;
  }
  const std::optional<std::string> plain = plain_number(digits, mark);
  const std::optional<double> value = plain ? parse_number(*plain) : std::nullopt;
  if (!value || *value < 0 || *value > 1e15) fail("'{}' is not a number that a figure can be", shown);
  return *value;
}

std::string without_trailing_zeros(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

bool starts_with_number(std::string_view text) { return !take_local_number(text).empty(); }

double read_quantity(std::string_view text, Unit unit) {
  std::string_view rest = trim(text);
  const std::string shown = shorten(rest, 40);
  std::string digits = take_local_number(rest);
  if (digits.empty()) fail("'{}' is not a number; write {}", shown, form_of(unit));
  while (digits.ends_with('.') || digits.ends_with(',')) digits.pop_back();
  const std::string word = word_after(rest);
  const Suffix* suffix = find_suffix(word);
  // "L1" and "L2" are names.
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if (std::isdigit(static_cast<unsigned char>(rest[at])) != 0 && (at == 0 || (rest[at - 1] | ' ') != 'l'))
      fail("'{}' holds more than one number; write only {}", shown, form_of(unit));
  }
  double multiple = word == "k" || word == "thousand" ? 1e3 : word == "m" || word == "million" ? 1e6 : 1;
  if (unit == Unit::Size && word.size() == 1 && multiple != 1) {
    suffix = find_suffix(word + "b");
    multiple = 1;
  }
  const bool needs_unit = unit == Unit::Time || (unit == Unit::Size && !word.empty());
  if (suffix != nullptr ? suffix->unit != unit : needs_unit)
    fail("'{}' does not have the unit of this figure; write {}", shown, form_of(unit));

  const double scale = multiple * (suffix != nullptr ? suffix->scale : 1);
  const double value = value_of_digits(digits, scale == 1 && (unit == Unit::Count || unit == Unit::Size), shown);
  if (unit != Unit::Share || suffix != nullptr) return value * scale;
  if (value > 0 && value <= 1) fail("'{}' may be a share or a percentage; write {}", shown, form_of(unit));
  return value / 100;
}

std::string quantity_text(double value, Unit unit) {
  if (unit == Unit::Share) return without_trailing_zeros(100 * value, 1) + "%";
  if (unit == Unit::Size) return format_bytes(value);
  if (unit == Unit::Time) return format_seconds(value);
  if (unit == Unit::Factor) return without_trailing_zeros(value, 2) + "x";
  return value >= 100 ? format_count(std::llround(value)) : without_trailing_zeros(value, 2);
}

std::string_view form_of(Unit unit) {
  if (unit == Unit::Share) return "a percentage with its % sign";
  if (unit == Unit::Size) return "a size in B, KiB or MiB";
  return unit == Unit::Time ? "a time in ns, us or ms" : "a plain number in digits";
}

}  // namespace warpline::exercises
