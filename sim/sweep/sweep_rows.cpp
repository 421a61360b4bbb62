// The CSV and JSON of sweep_report.h.
#include <algorithm>

#include "sim/base/text.h"
#include "sim/sweep/metric.h"
#include "sim/sweep/sweep_report.h"
#include "sim/sweep/sweep_view.h"
#include "sim/sweep/tidy_table.h"

namespace warpline {
namespace {

// Every column, each null.
Json blank_row(const std::vector<Axis>& axes, const std::set<std::string>& levels = {}) {
  Json row = {{"input", nullptr}};
  for (const Axis& axis : axes) row[axis.name] = nullptr;
  for (const char* name : {"config", "launch", "kernel", "baseline", "time_change", "dram_change", "limited_by"}) {
    row[name] = nullptr;
  }
  for (const Metric& metric : all_metrics()) row[metric.name] = nullptr;
  for (const char* name : {"l1_size", "l2_size", "point", "warpline", "notes", "error", "conditions"})
    row[name] = nullptr;
  for (const std::string& level : levels) {
    for (const Metric& metric : level_metrics(level)) row[metric.name] = nullptr;
  }
  return row;
}

void fill_kernel_cells(Json& row, const SweepPoint& point, std::size_t launch, const SweepPoint* baseline) {
  const SavedKernel& kernel = point.result.kernels[launch];
  row["launch"] = launch + 1;
  row["kernel"] = kernel.name;
  row["limited_by"] = kernel.limited_by;
  row["l1_size"] = kernel.l1_size;
  row["l2_size"] = kernel.l2_size;
  row["warpline"] = point.result.version;
  for (const Metric& metric : all_metrics()) row[metric.name] = tidy_number(metric.of(kernel.totals));
  for (const auto& level : kernel.totals.levels) {
    for (const Metric& metric : level_metrics(level.first)) row[metric.name] = tidy_number(metric.of(kernel.totals));
  }
  std::vector<std::string> notes = point.result.notes;
  notes.insert(notes.end(), kernel.notes.begin(), kernel.notes.end());
  row["notes"] = join(notes, " ");

  // A constant can change how many kernels are launched.
  if (baseline == nullptr || launch >= baseline->result.kernels.size()) return;
  const SavedKernel& before = baseline->result.kernels[launch];
  if (before.name != kernel.name) return;
  const auto change = [&](const Metric& metric) {
    return tidy_number(percent_change(metric.of(before.totals), metric.of(kernel.totals)));
  };
  row["time_change"] = change(find_metric("seconds"));
  row["dram_change"] = change(find_metric("dram_bytes"));
}

template <typename Visit>
void for_each_row(const Sweep& sweep, Visit visit) {
  const Json blank = blank_row(sweep.axes, added_levels_of(sweep));
  for (const SweepPoint& point : sweep.points) {
    if (point.waiting()) continue;
    const SweepPoint* baseline = point.done() ? sweep.baseline_of(point.input) : nullptr;
    for (std::size_t launch = 0; launch < std::max<std::size_t>(point.result.kernels.size(), 1); ++launch) {
      Json row = blank;
      row["input"] = sweep.inputs[point.input].name;
      row["config"] = point.config_name;
      row["baseline"] = &point == baseline;
      row["point"] = point.id;
      for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
        row[sweep.axes[axis].name] = tidy_value(sweep.axes[axis].values[point.choice[axis]]);
      }
      if (point.done()) {
        fill_kernel_cells(row, point, launch, baseline);
        row["conditions"] = fixed_conditions(sweep, point);
      } else {
        row["error"] = point.error;
      }
      visit(row);
    }
  }
}

}  // namespace

bool is_sweep_column(std::string_view name) { return blank_row({}).contains(name); }

std::string sweep_csv(const Sweep& sweep) {
  std::string text = csv_header(blank_row(sweep.axes, added_levels_of(sweep)));
  for_each_row(sweep, [&](const Json& row) { text += csv_values(row); });
  return text;
}

// One row a line, and never all of them as a tree in memory.
std::string sweep_json(const Sweep& sweep) {
  std::string text;
  for_each_row(sweep, [&](const Json& row) { text += (text.empty() ? "\n" : ",\n") + json_line(row); });
  return "[" + text + "\n]\n";
}

}  // namespace warpline
