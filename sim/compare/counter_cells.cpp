#include "sim/compare/counter_cells.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

bool is_decimal_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

// Takes digits, marks and an exponent off the front of `text`, without the spaces and apostrophes that group digits.
std::string take_number(std::string_view& text) {
  std::string number;
  const auto digit_at = [&](std::size_t at) { return at < text.size() && is_decimal_digit(text[at]); };
  while (!text.empty()) {
    const bool sign = (text[0] == '+' || text[0] == '-') && (number.empty() || number.back() == 'e') && digit_at(1);
    const bool exponent = (text[0] == 'e' || text[0] == 'E') && !number.empty() && (digit_at(1) || digit_at(2));
    if (digit_at(0) || text[0] == '.' || text[0] == ',' || sign || exponent) {
      number += text[0] == 'E' ? 'e' : text[0];
      text.remove_prefix(1);
      continue;
    }
    constexpr std::string_view kGroupers[] = {" ", "'", "\u00A0", "\u202F", "\u2019"};
    const auto* grouper = std::ranges::find_if(kGroupers, [&](std::string_view mark) {
      return !number.empty() && text.starts_with(mark) && digit_at(mark.size()) && digit_at(mark.size() + 2);
    });
    if (grouper == std::end(kGroupers)) break;
    text.remove_prefix(grouper->size());
  }
  return number;
}

double in_nanoseconds(std::string_view unit) {
  constexpr std::pair<std::string_view, double> kTimes[] = {{"ns", 1},        {"nsecond", 1},   {"us", 1e3},
                                                            {"\u00B5s", 1e3}, {"usecond", 1e3}, {"ms", 1e6},
                                                            {"msecond", 1e6}, {"s", 1e9},       {"second", 1e9}};
  const auto* time = std::ranges::find(kTimes, unit, [](const auto& entry) { return entry.first; });
  return time == std::end(kTimes) ? 0 : time->second;
}

// Nsight Compute's "Kbyte" is 1000 bytes, and nvprof's "KB" is 1024.
double scale_of_amount(std::string_view unit) {
  const std::size_t power = unit.empty() ? std::string_view::npos : std::string_view("KMGT").find(unit[0]);
  if (power == std::string_view::npos) return 1;
  const std::string_view base = unit.substr(1);
  if (base == "B" || base == "iB") return std::pow(1024, power + 1);
  constexpr std::string_view kScaled[] = {"byte", "hz", "sector", "request", "cycle", "inst"};
  return std::ranges::find(kScaled, base) != std::end(kScaled) ? std::pow(1000, power + 1) : 1;
}

double scale_of_unit(std::string_view unit) {
  const auto parts = split(unit, '/');
  const double amount = in_nanoseconds(parts[0]) > 0 ? in_nanoseconds(parts[0]) : scale_of_amount(parts[0]);
  const double period = parts.size() > 1 ? in_nanoseconds(parts[1]) : 0;
  return period > 0 ? amount * 1e9 / period : amount;
}

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// 0 if the number has no mark, '?' if it can be read both ways.
char decimal_mark_of(std::string_view number, bool is_whole) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const char mark = number[last];
  if (number.find(other_mark(mark)) != std::string_view::npos) return mark;
  if (number.find(mark) != last) return other_mark(mark);
  const bool could_group = number.size() - last == 4 && last >= 1 && last <= 3 && number[0] != '0' &&
                           number.find('e') == std::string_view::npos;
  if (!could_group) return mark;
  return is_whole ? other_mark(mark) : '?';
}

}  // namespace

bool CounterCells::add(std::size_t kernel, std::string_view metric, std::string_view value, std::string_view unit,
                       std::size_t line) {
  std::string number = take_number(value);
  value = trim(value);
  const bool has_unit = value == "%" || value.ends_with("B/s") || in_nanoseconds(value) > 0;
  if (std::ranges::none_of(number, is_decimal_digit) || (!value.empty() && !has_unit)) return false;
  const double scale = scale_of_unit(has_unit ? value : unit);
  cells_.push_back({kernel, std::string(metric), std::move(number), scale, line});
  return true;
}

char CounterCells::decimal_mark(std::optional<char> likely) const {
  const Cell* deciding = nullptr;
  const Cell* ambiguous = nullptr;
  char decided = 0;
  for (const Cell& cell : cells_) {
    const bool is_whole = cell.scale == 1 && (cell.metric.ends_with(".sum") || cell.metric.ends_with(".max"));
    const char mark = decimal_mark_of(cell.number, false);
    if (mark == '?' && !likely && is_whole) likely = decimal_mark_of(cell.number, true);
    if (mark == '?') ambiguous = &cell;
    if (mark == 0 || mark == '?') continue;
    if (deciding != nullptr && mark != decided) {
      fail("{}:{}: '{}' and '{}' on line {} use different decimal marks; save the file with one", file_, cell.line,
           shorten(cell.number, 40), shorten(deciding->number, 40), deciding->line);
    }
    deciding = &cell;
    decided = mark;
  }
  if (deciding != nullptr) return decided;
  if (ambiguous != nullptr && !likely) {
    fail("{}:{}: '{}' may be a fraction or a grouped number; collect the counters again with LC_ALL=C", file_,
         ambiguous->line, ambiguous->number);
  }
  return likely.value_or('.');
}

CounterFile CounterCells::finish(std::optional<char> likely_decimal_mark) {
  const char mark = decimal_mark(likely_decimal_mark);
  for (const Cell& cell : cells_) {
    std::string plain = cell.number;
    std::erase(plain, other_mark(mark));
    std::ranges::replace(plain, mark, '.');
    const std::optional<double> value = parse_number(plain);
    constexpr double kLargestCounter = 1e30;
    if (!value || std::abs(*value * cell.scale) > kLargestCounter) {
      fail("{}:{}: '{}' is not a counter's value; correct it", file_, cell.line, shorten(cell.number, 40));
    }
    counters_.kernels[cell.kernel].metrics.emplace(cell.metric, *value * cell.scale);
    if (cell.scale > 1 && cell.metric.ends_with(".sum") && counters_.format == CounterFormat::NsightCompute) {
      counters_.has_rounded_units = true;
    }
  }
  return std::move(counters_);
}

}  // namespace warpline
