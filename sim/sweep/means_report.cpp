#include "sim/sweep/means_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/html/change_chart.h"
#include "sim/html/page.h"
#include "sim/sweep/means.h"
#include "sim/sweep/sweep_view.h"
#include "sim/sweep/tidy_table.h"

namespace warpline {
namespace {

using Cells = std::vector<std::vector<std::string>>;

const char* name_of_mean(const Means& means) { return means.is_rate() ? "mean" : "geometric mean"; }

// "8MiB, lru", or with `has_names` "l2.size=8MiB, l2.replacement=lru".
std::string choice_label(const Sweep& sweep, const std::vector<std::size_t>& choice, bool has_names) {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < sweep.axes.size(); ++index) {
    const Axis& axis = sweep.axes[index];
    if (axis.values.size() > 1) parts.push_back((has_names ? axis.name + "=" : "") + axis.values[choice[index]].text);
  }
  return join(parts, ", ");
}

std::string title_of_means(const Sweep& sweep, const Means& means) {
  std::set<std::string> baselines;
  for (const SweepInput& input : sweep.inputs)
    baselines.insert(choice_label(sweep, sweep.points[input.baseline].choice, true));
  return fmt::format("Change in {} from {}", means.metric->label,
                     baselines.size() == 1 ? *baselines.begin() : "each workload's baseline");
}

std::string change_in_words(const Means& means, double change) {
  // No sign stands before a zero.
  return std::abs(change) < 0.05 ? (means.is_rate() ? "0.0 pt" : "0.0%")
                                 : fmt::format("{:+.1f}{}", change, means.is_rate() ? " pt" : "%");
}

Cells cells_of(const Sweep& sweep, const Means& means) {
  Cells rows = {{"Workload", "baseline"}};
  for (const std::vector<std::size_t>& choice : means.columns)
    rows.front().push_back(choice_label(sweep, choice, false));
  for (const Means::Workload& workload : means.workloads) {
    rows.push_back({workload.name, means.metric->text(workload.baseline)});
    for (std::size_t column = 0; column < means.columns.size(); ++column) {
      const std::optional<double> change = means.change(workload, column);
      rows.back().push_back(change                                         ? change_in_words(means, *change)
                            : workload.baseline && workload.values[column] ? "new"
                                                                           : "-");
    }
  }
  rows.push_back({name_of_mean(means), ""});
  for (std::size_t column = 0; column < means.columns.size(); ++column) {
    const std::optional<double> change = means.mean_change(column);
    rows.back().push_back(change ? change_in_words(means, *change) : "-");
  }
  return rows;
}

std::string note_on_mean(const Means& means) {
  std::vector<std::string> left_out;
  for (const Means::Workload& workload : means.workloads) {
    if (!workload.is_in_mean) left_out.push_back(workload.name);
  }
  if (left_out.empty()) return "";
  return fmt::format("The mean leaves out {}, where a point has no result{}.", shorten(join(left_out, ", "), 400),
                     means.is_rate() ? "" : " or its value is zero");
}

// As many tables as it takes to fit a terminal, each with the workloads' names.
std::string fitted_tables(const Cells& rows) {
  constexpr std::size_t kTerminal = 80;
  constexpr std::size_t kLongestName = 28;  // a longer one widens the table, and takes no room from the figures
  const auto room_for = [&](std::size_t column) {
    std::size_t widest = 0;
    for (const std::vector<std::string>& row : rows) widest = std::max(widest, display_width(row[column]));
    return 2 + widest;
  };
  std::vector<std::string> tables;
  for (std::size_t first = 1, end = 0; first < rows.front().size(); first = end) {
    std::size_t width = std::min(room_for(0), kLongestName) + room_for(first);
    for (end = first + 1; end < rows.front().size() && width + room_for(end) <= kTerminal; ++end)
      width += room_for(end);
    TextTable table("l" + std::string(end - first, 'r'));
    for (const std::vector<std::string>& row : rows) {
      std::vector<std::string> part = {row.front()};
      part.insert(part.end(), row.begin() + first, row.begin() + end);
      table.add_row(std::move(part));
    }
    tables.push_back(table.render(2, TextTable::kAnyWidth));
  }
  return join(tables, "\n");
}

html::ChangeChart chart_of(const Sweep& sweep, const Means& means) {
  const std::size_t series = std::min(means.columns.size(), html::ChangeChart::kMostSeries);
  html::ChangeChart chart = {.title = title_of_means(sweep, means),
                             .format = [&means](double change) { return change_in_words(means, change); }};
  if (series < means.columns.size())
    chart.title += fmt::format(", for the first {} of {} points", series, means.columns.size());
  for (const Means::Workload& workload : means.workloads) chart.rows.push_back({workload.name});
  chart.rows.push_back({name_of_mean(means)});
  for (std::size_t column = 0; column < series; ++column) {
    chart.series.push_back(choice_label(sweep, means.columns[column], false));
    for (std::size_t row = 0; row < means.workloads.size(); ++row)
      chart.rows[row].changes.push_back(means.change(means.workloads[row], column));
    chart.rows.back().changes.push_back(means.mean_change(column));
  }
  return chart;
}

Json rows_of_means(const Sweep& sweep) {
  Json rows = Json::array();
  for (const Means& means : means_of(sweep)) {
    for (std::size_t column = 0; column < means.columns.size(); ++column) {
      Json row = {{"scope", "workload"}, {"input", nullptr}};
      for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
        row[sweep.axes[axis].name] = tidy_value(sweep.axes[axis].values[means.columns[column][axis]]);
      }
      row["metric"] = means.metric->name;
      for (const Means::Workload& workload : means.workloads) {
        row.update({{"input", sweep.inputs[workload.input].name},
                    {"baseline_value", tidy_number(workload.baseline)},
                    {"value", tidy_number(workload.values[column])},
                    {"change", tidy_number(means.change(workload, column))},
                    {"in_mean", workload.is_in_mean}});
        rows.push_back(row);
      }
      row.update({{"scope", "mean"},
                  {"input", nullptr},
                  {"baseline_value", nullptr},
                  {"value", nullptr},
                  {"change", tidy_number(means.mean_change(column))},
                  {"in_mean", nullptr}});
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace

std::string means_text(const Sweep& sweep) {
  std::vector<std::string> paragraphs;
  for (const Means& means : means_of(sweep)) {
    const std::string note = note_on_mean(means);
    paragraphs.push_back(wrap(printable(title_of_means(sweep, means))) + fitted_tables(cells_of(sweep, means)) +
                         (note.empty() ? "" : wrap(note, "  ")));
  }
  return join(paragraphs, "\n");
}

std::string means_html(const Sweep& sweep) {
  std::string body;
  for (const Means& means : means_of(sweep)) {
    const std::string note = note_on_mean(means);
    body += html::render(chart_of(sweep, means)) +
            html::table("l" + std::string(means.columns.size() + 1, 'r'), cells_of(sweep, means)) +
            (note.empty() ? "" : html::element("p", note, "note"));
  }
  return body.empty() ? body : html::element("h2", "All workloads") + body;
}

std::string means_svg(const Sweep& sweep) {
  const std::vector<Means> all = means_of(sweep);
  return all.empty() ? "" : html::render_svg(chart_of(sweep, all.front()));
}

std::string means_csv(const Sweep& sweep) {
  const Json rows = rows_of_means(sweep);
  std::string text = rows.empty() ? "" : csv_header(rows.front());
  for (const Json& row : rows) text += csv_values(row);
  return text;
}

std::string means_json(const Sweep& sweep) { return json_text(rows_of_means(sweep)); }

}  // namespace warpline
