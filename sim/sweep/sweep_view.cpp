#include "sim/sweep/sweep_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/base/text.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

constexpr std::size_t kMostKernelSections = 6;
constexpr std::size_t kMostNotes = 20;

// That of its longest launch.
std::string limit_of(const SweepSection& section, const SweepPoint& point) {
  const auto cycles = [&](const SavedKernel& kernel) {
    return section.kernel.value_or(kernel.name) == kernel.name ? kernel.totals.cycles + 1 : 0;
  };
  return std::ranges::max_element(point.result.kernels, {}, cycles)->limited_by;
}

void add_sections(std::vector<SweepSection>& sections, const Sweep& sweep, std::size_t input) {
  std::map<std::string, double> seconds;
  std::set<std::string> configs;
  std::size_t launches = 0;
  std::string conditions;
  for (const SweepPoint& point : sweep.points) {
    if (point.input != input || !point.done()) continue;
    if (conditions.empty()) conditions = fixed_conditions(sweep, point);
    configs.insert(point.config_name);
    launches = std::max(launches, point.result.kernels.size());
    for (const SavedKernel& kernel : point.result.kernels) seconds[kernel.name] += kernel.totals.seconds;
  }
  if (seconds.empty()) return;
  const std::string name = sweep.inputs[input].name + (configs.size() == 1 ? " on " + *configs.begin() : "");
  const std::string all = launches > 1 ? fmt::format("all {} launches", launches) : seconds.begin()->first;
  sections.push_back({name + ": " + shorten(all, 200), input, std::nullopt, conditions});
  if (seconds.size() == 1) return;
  std::vector<std::pair<std::string, double>> kernels(seconds.begin(), seconds.end());
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto& left, const auto& right) { return left.second > right.second; });
  if (kernels.size() > kMostKernelSections) {
    sections.back().title +=
        fmt::format(" (the {} longest of {} kernels follow; --csv has all)", kMostKernelSections, kernels.size());
    kernels.resize(kMostKernelSections);
  }
  for (const auto& kernel : kernels)
    sections.push_back({name + ": " + shorten(kernel.first, 200), input, kernel.first});
}

}  // namespace

std::optional<Totals> SweepSection::totals_of(const SweepPoint& point) const {
  Totals totals;
  bool found = false;
  for (const SavedKernel& launch : point.result.kernels) {
    if (kernel && *kernel != launch.name) continue;
    totals += launch.totals;
    found = true;
  }
  return found ? std::optional(totals) : std::nullopt;
}

std::string fixed_conditions(const Sweep& sweep, const SweepPoint& point) {
  const auto is_varied = [&](const std::string& name) { return std::ranges::count(sweep.axes, name, &Axis::name) > 0; };
  Conditions conditions = point.result.conditions.value_or(Conditions{});
  std::erase_if(conditions.defines,
                [&](const auto& define) { return is_varied(define.first) || is_varied("define." + define.first); });
  std::erase_if(conditions.data, [&](const auto& given) { return is_varied("data." + given.first); });
  std::string text = conditions_label(conditions);
  for (const std::string& change : point.result.config_changes) {
    if (!is_varied(change.substr(0, change.find('=')))) text += ", --set " + change;
  }
  return text;
}

std::vector<SweepSection> sections_of(const Sweep& sweep) {
  std::vector<SweepSection> sections;
  for (std::size_t input = 0; input < sweep.inputs.size(); ++input) add_sections(sections, sweep, input);
  return sections;
}

std::set<std::string> added_levels_of(const Sweep& sweep) {
  std::set<std::string> names;
  for (const SweepPoint& point : sweep.points) {
    if (point.result.kernels.empty()) continue;
    for (const auto& level : point.result.kernels.front().totals.levels) names.insert(level.first);
  }
  return names;
}

std::vector<const Metric*> metrics_of(const Sweep& sweep) {
  const std::vector<std::string> usual = {"seconds", "l1_read_hit_rate", "l2_read_hit_rate", "dram_bytes"};
  std::vector<const Metric*> metrics;
  for (const std::string& name : sweep.metrics.empty() ? usual : sweep.metrics) metrics.push_back(&find_metric(name));
  for (const std::string& level : sweep.metrics.empty() ? added_levels_of(sweep) : std::set<std::string>())
    metrics.insert(metrics.end() - 1, &level_metrics(level).front());
  return metrics;
}

SectionTable table_of(const Sweep& sweep, const SweepSection& section) {
  const std::vector<const Metric*> metrics = metrics_of(sweep);
  // Of the usual metrics only the time has its change, so that the table fits a terminal.
  const bool usual = sweep.metrics.empty();
  const auto shows_change = [&](const Metric* metric) { return !usual || metric == metrics.front(); };
  std::vector<std::string> header;
  for (const Axis& axis : sweep.axes) header.push_back(axis.name);
  for (const Metric* metric : metrics) {
    header.push_back(metric->label);
    if (shows_change(metric)) header.emplace_back("change");
  }
  SectionTable table = {std::string(header.size(), 'r') + (usual ? "l" : ""), {header}};
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    if (!sweep.axes[axis].values.back().number) table.alignment[axis] = 'l';
  }
  if (usual) table.rows.front().emplace_back("limited by");

  const SweepPoint* baseline = sweep.baseline_of(section.input);
  const std::optional<Totals> before = baseline != nullptr ? section.totals_of(*baseline) : std::nullopt;
  for (const SweepPoint& point : sweep.points) {
    if (point.input != section.input || point.waiting()) continue;
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Axis& axis : sweep.axes) row.push_back(axis.values[point.choice[row.size()]].text);
    const std::optional<Totals> totals = section.totals_of(point);
    if (!totals) {
      row.emplace_back(point.done() ? "-" : point.id.empty() ? "invalid" : "failed");
      continue;
    }
    for (const Metric* metric : metrics) {
      row.push_back(metric->text(metric->of(*totals)));
      if (!shows_change(metric)) continue;
      const std::string change = before ? metric->change_text(metric->of(*before), metric->of(*totals)) : "";
      row.push_back(&point == baseline ? "baseline" : change);
    }
    if (usual) row.push_back(limit_of(section, point));
  }
  return table;
}

std::vector<std::string> notes_of(const Sweep& sweep) {
  std::vector<std::string> notes;
  std::set<std::string> known;
  const auto add = [&](const std::vector<std::string>& more) {
    for (const std::string& note : more) {
      if (known.insert(note).second && notes.size() < kMostNotes) notes.push_back(note);
    }
  };
  for (const SweepPoint& point : sweep.points) {
    // The table says which points have which mark.
    std::vector<std::string> general = point.result.notes;
    for (const Axis& axis : sweep.axes) {
      if (!axis.name.starts_with("mark.")) continue;
      const std::string target = axis.name.substr(axis.name.find('.') + 1);
      for (const AxisValue& value : axis.values) std::erase(general, note_of({target, parse_treatment(value.text)}));
    }
    add(general);
    for (const SavedKernel& kernel : point.result.kernels) add(kernel.notes);
  }
  if (known.size() > notes.size()) notes.push_back(fmt::format("--csv has {} more notes.", known.size() - kMostNotes));
  if (const auto waiting = std::ranges::count_if(sweep.points, &SweepPoint::waiting); waiting > 0) {
    notes.push_back(fmt::format("{} of the {} points have no result here yet.", waiting, sweep.points.size()));
  }
  return notes;
}

std::vector<std::string> failures_of(const Sweep& sweep, const std::function<bool(const SweepPoint&)>& wanted) {
  std::vector<const SweepPoint*> firsts;
  std::map<std::string, std::size_t> counts;
  for (const SweepPoint& point : sweep.points) {
    if (!point.error.empty() && (!wanted || wanted(point)) && ++counts[point.error] == 1) firsts.push_back(&point);
  }
  std::vector<std::string> failures;
  for (const SweepPoint* point : firsts) {
    const std::size_t others = counts[point->error] - 1;
    failures.push_back(fmt::format("{}{}: {}", sweep.label_of(*point),
                                   others > 0 ? fmt::format(" (and {} more)", others) : "", point->error));
  }
  return failures;
}

}  // namespace warpline
