#include "sim/compare/counter_cells.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_device.h"
#include "sim/compare/metric_labels.h"

namespace warpline {
namespace {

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

}  // namespace

bool CounterCells::add(std::size_t kernel, std::string_view metric, std::string_view value, std::string_view unit,
                       std::size_t line) {
  std::string number = take_local_number(value);
  value = trim(value);
  const bool has_unit = value == "%" || value.ends_with("B/s") || in_nanoseconds(value) > 0;
  if (number.empty() || (!value.empty() && !has_unit)) return false;
  const DecimalMark mark = decimal_mark_of(number);
  if (mark != DecimalMark::Either && !plain_number(number, mark)) return false;
  const double scale = scale_of_unit(has_unit ? value : unit);
  cells_.push_back({kernel, usual_metric_name(metric), std::move(number), scale, line});
  return true;
}

void CounterCells::require_metric_name(std::string_view metric, std::size_t line) const {
  if (metric.empty() || is_spreadsheet_error(metric))
    fail("{}:{}: the row names no metric; correct it, or delete it", file_, line);
}

void CounterCells::refuse_value(std::string_view metric, std::string_view value, std::size_t line) const {
  fail("{}:{}: {} is '{}', which is not a number; correct it, or write n/a if it was not measured", file_, line,
       shorten(metric, 80), shorten(value, 40));
}

void CounterCells::name_gpu(std::string_view name, std::size_t line) {
  if (counters_.device.name.empty()) counters_.device.name = name;
  if (!name.empty() && name != counters_.device.name) note_other_gpu(name, line);
}

void CounterCells::note_other_gpu(std::string_view which, std::size_t line) {
  if (std::exchange(has_other_gpu_, true)) return;
  counters_.notes.push_back(fmt::format(
      "{}:{}: these counters are of {}, but the file's first GPU is simulated for all; profile one at a time.", file_,
      line, shorten(which, 60)));
}

DecimalMark CounterCells::decimal_mark(std::optional<DecimalMark> likely) const {
  const Cell* deciding = nullptr;
  const Cell* ambiguous = nullptr;
  DecimalMark decided = DecimalMark::Unseen;
  for (const Cell& cell : cells_) {
    const bool is_whole = cell.scale == 1 && (cell.metric.ends_with(".sum") || cell.metric.ends_with(".max") ||
                                              is_device_attribute(cell.metric));
    const DecimalMark mark = decimal_mark_of(cell.number);
    if (mark == DecimalMark::Either && !likely && is_whole) likely = decimal_mark_if_whole(cell.number);
    if (mark == DecimalMark::Either) ambiguous = &cell;
    if (mark == DecimalMark::Unseen || mark == DecimalMark::Either) continue;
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
  return likely.value_or(DecimalMark::Point);
}

CounterFile CounterCells::finish(std::optional<DecimalMark> likely_decimal_mark) {
  const DecimalMark mark = decimal_mark(likely_decimal_mark);
  for (const Cell& cell : cells_) {
    const std::optional<double> value = parse_number(plain_number(cell.number, mark).value_or(""));
    constexpr double kLargestCounter = 1e30;
    if (!value || std::abs(*value * cell.scale) > kLargestCounter) {
      fail("{}:{}: '{}' is not a counter's value; correct it", file_, cell.line, shorten(cell.number, 40));
    }
    counters_.kernels[cell.kernel].metrics.emplace(cell.metric, *value * cell.scale);
    if (cell.scale > 1 && cell.metric.ends_with(".sum") && counters_.format == CounterFormat::NsightCompute) {
      counters_.has_rounded_units = true;
    }
  }
  take_device_metrics(counters_);
  return std::move(counters_);
}

}  // namespace warpline
