#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/sweep/saved_run.h"

namespace warpline {

// Anything that sweeps and diffs can tabulate: the time, a summary figure or a counter.
struct Metric {
  enum class Unit : std::uint8_t { Seconds, Size, Percent, Count };

  std::string name;
  std::string label;  // short, for the head of a column
  std::string meaning;
  Unit unit = Unit::Count;
  std::function<std::optional<double>(const Totals&)> of;

  std::string text(std::optional<double> value) const;

  // "+12.5%"; of a percentage, the difference in points.
  std::string change_text(std::optional<double> from, std::optional<double> to) const;
};

const std::vector<Metric>& all_metrics();

// Those of an added level, named as "level.l3.read_hit_rate", which is the first.
const std::vector<Metric>& level_metrics(const std::string& level);

// Throws with the nearest name.
const Metric& find_metric(std::string_view name);

// Empty if either is, or if something came of nothing.
std::optional<double> percent_change(std::optional<double> from, std::optional<double> to);

}  // namespace warpline
