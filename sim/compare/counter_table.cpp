#include <algorithm>
#include <set>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_device.h"
#include "sim/compare/counter_rows.h"

namespace warpline {

RowReader table_rows(std::string_view header, CounterCells& cells) {
  const CsvColumns columns(header);
  if (!columns.has("input") || columns.separator() == ' ' || header.find('_') == std::string_view::npos) return {};
  // A row, of a kernel that is called "input".
  if (std::ranges::any_of(columns.names(), [](const std::string& name) { return parse_number(name).has_value(); }))
    return {};
  cells.counters().format = CounterFormat::Table;
  return [columns, &cells](std::string_view line, std::size_t number) {
    const CsvColumns::Row row = split_csv_row(line, columns.separator());
    if (std::ranges::all_of(row, &std::string::empty)) return;
    const auto name_in = [&](std::string_view cell) {
      if (is_spreadsheet_error(cell)) {
        fail("{}:{}: '{}' is a spreadsheet's error; correct its formula, or delete the row", cells.file(), number,
             shorten(cell, 40));
      }
      return std::string(csv_text(cell));
    };
    if (line.starts_with('#')) {
      name_in(row[0]);
      if (row.size() != columns.names().size()) return;
      cells.counters().notes.push_back(
          fmt::format("{}:{}: this row starts with #, so it is a comment.", cells.file(), number));
      return;
    }
    if (row.size() != columns.names().size()) {
      fail("{}:{}: a row needs {} cells, but this has {}; correct it", cells.file(), number, columns.names().size(),
           row.size());
    }
    if (columns.cell(row, "input").empty())
      fail("{}:{}: a row needs an input; name one, or delete the row", cells.file(), number);
    CounterFile& counters = cells.counters();
    const std::string gpu = name_in(columns.cell(row, "gpu"));
    if (!counters.kernels.empty() && gpu != counters.device.name) {
      fail("{}:{}: this row is from '{}' and those above from '{}'; keep a table for each GPU", cells.file(), number,
           shorten(gpu, 60), shorten(counters.device.name, 60));
    }
    counters.device.name = gpu;
    counters.kernels.push_back(
        {.input = name_in(columns.cell(row, "input")), .name = name_in(columns.cell(row, "kernel"))});
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& metric = columns.names()[column];
      if (metric.find('_') == std::string::npos || row[column].empty() || to_lower(row[column]) == "n/a") continue;
      if (!cells.add(counters.kernels.size() - 1, metric, row[column], "", number)) {
        fail("{}:{}: {} is '{}'; write a number, or leave the cell empty", cells.file(), number, shorten(metric, 80),
             shorten(row[column], 40));
      }
    }
  };
}

std::string counter_table(const CounterFile& counters) {
  const Metrics attributes = device_attributes(counters.device);
  std::set<std::string> metrics;
  for (const MeasuredKernel& kernel : counters.kernels) {
    for (const auto& [name, value] : kernel.metrics) metrics.insert(name);
  }
  std::vector<std::string> header = {"input", "kernel", "gpu"};
  header.insert(header.end(), metrics.begin(), metrics.end());
  for (const auto& attribute : attributes) header.push_back(attribute.first);
  std::string table = csv_row(header);
  for (const MeasuredKernel& kernel : counters.kernels) {
    std::vector<std::string> row = {kernel.input, kernel.name, counters.device.name};
    for (const std::string& name : metrics) {
      const auto metric = kernel.metrics.find(name);
      row.push_back(metric == kernel.metrics.end() ? "" : fmt::format("{}", metric->second));
    }
    for (const auto& attribute : attributes) row.push_back(fmt::format("{}", attribute.second));
    table += exact_csv_row(row);
  }
  return table;
}

}  // namespace warpline
