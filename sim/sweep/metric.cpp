#include "sim/sweep/metric.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/report/level_figures.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

Metric make_metric(std::string_view name, std::string_view meaning, decltype(Metric::of) of) {
  static const std::map<std::string_view, std::string_view> labels = {{"seconds", "time"},
                                                                      {"dram_bytes", "DRAM"},
                                                                      {"mean_latency", "mean latency (cycles)"},
                                                                      {"l1_bytes", "L1 traffic"},
                                                                      {"l2_bytes", "L2 traffic"},
                                                                      {"dram_read_bytes", "DRAM read"},
                                                                      {"dram_write_bytes", "DRAM written"},
                                                                      {"l1_read_hit_rate", "L1 hit"},
                                                                      {"l2_read_hit_rate", "L2 hit"}};
  Metric metric = {.name = std::string(name), .meaning = std::string(meaning), .of = std::move(of)};
  metric.label = labels.contains(name) ? labels.at(name) : name;
  std::ranges::replace(metric.label, '_', ' ');
  if (name == "seconds") metric.unit = Metric::Unit::Seconds;
  if (name.find("bytes") != name.npos) metric.unit = Metric::Unit::Size;
  if (name.ends_with("_rate") || name == "efficiency") metric.unit = Metric::Unit::Percent;
  return metric;
}

}  // namespace

std::string Metric::text(std::optional<double> value) const {
  if (!value) return "-";
  if (unit == Unit::Seconds) return format_seconds(*value);
  if (unit == Unit::Size) return format_bytes(*value);
  if (unit == Unit::Percent) return fmt::format("{:.1f}%", *value);
  const bool whole = *value == std::floor(*value) && *value >= 0 && *value < 0x1p63;
  return whole ? format_count(static_cast<std::uint64_t>(*value))
               : fmt::format("{:.{}f}", *value, *value < 100 ? 2 : 1);
}

std::string Metric::change_text(std::optional<double> from, std::optional<double> to) const {
  if (!from || !to) return "";
  if (*from == *to) return "same";
  if (unit == Unit::Percent) return fmt::format("{:+.1f} pt", *to - *from);
  const std::optional<double> change = percent_change(from, to);
  if (!change) return "new";
  return *change < 900 ? fmt::format("{:+.1f}%", *change) : fmt::format("x{:.0f}", *to / *from);
}

const std::vector<Metric>& all_metrics() {
  static const std::vector<Metric> metrics = [] {
    std::vector<Metric> list = {
        make_metric("seconds", "Simulated time", [](const Totals& totals) { return totals.seconds; }),
        make_metric("cycles", "Simulated SM cycles", [](const Totals& totals) { return totals.cycles; }),
        make_metric("dram_bytes", "Bytes read from and written to DRAM",
                    [](const Totals& totals) { return totals.counters.dram_sectors() * kSectorBytes; })};
    for (const Figure& figure : summary_figures()) {
      list.push_back(make_metric(figure.name, figure.meaning,
                                 [of = figure.of](const Totals& totals) { return of(totals.counters); }));
    }
    for (const CounterInfo& counter : kCounters) {
      list.push_back(make_metric(counter.name, counter.meaning,
                                 [field = counter.field](const Totals& totals) { return totals.counters.*field; }));
    }
    return list;
  }();
  return metrics;
}

const std::vector<Metric>& level_metrics(const std::string& level) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Metric>> by_level;
  const std::scoped_lock lock(mutex);
  std::vector<Metric>& metrics = by_level[level];
  const auto figures = level_figures({});
  for (std::size_t index = metrics.size(); index < figures.size(); ++index) {
    const auto of = [level, index](const Totals& totals) {
      const auto found = totals.levels.find(level);
      return found == totals.levels.end() ? std::nullopt : level_figures(found->second)[index].second;
    };
    Metric& metric =
        metrics.emplace_back(make_metric(level_column(level, figures[index].first), "Of an added level", of));
    metric.label = level_label(level) + (index == 0 ? " hit" : " " + metric.label.substr(metric.label.rfind('.') + 1));
  }
  return metrics;
}

const Metric& find_metric(std::string_view name) {
  const std::string wanted = to_lower(trim(name));
  const std::vector<std::string_view> parts = split(wanted, '.');
  std::vector<std::string> names;
  for (const Metric& metric :
       parts.size() == 3 && parts[0] == "level" ? level_metrics(std::string(parts[1])) : all_metrics()) {
    if (metric.name == (wanted == "time" ? "seconds" : wanted)) return metric;
    names.push_back(metric.name);
  }
  fail("unknown metric '{}'; the nearest is '{}' (the columns of --csv name them all)", shorten(name, 60),
       nearest_name(name.substr(0, 60), names));
}

std::optional<double> percent_change(std::optional<double> from, std::optional<double> to) {
  if (!from || !to || (*from == 0 && *to != 0)) return std::nullopt;
  return *from == *to ? 0 : 100 * (*to - *from) / *from;
}

}  // namespace warpline
