#include <algorithm>
#include <set>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_rows.h"

namespace warpline {
namespace {

// Undoes what csv_row() does to keep a spreadsheet from running a cell.
std::string table_text(std::string_view cell) {
  return std::string(cell.starts_with('\'') && cell.find_first_of("=+-@") == 1 ? cell.substr(1) : cell);
}

}  // namespace

RowReader table_rows(std::string_view header, CounterCells& cells) {
  const CsvColumns columns(header);
  if (!columns.has("input") || columns.separator() == ' ' || header.find('_') == std::string_view::npos) return {};
  cells.counters().format = CounterFormat::Table;
  return [columns, &cells](std::string_view line, std::size_t number) {
    const CsvColumns::Row row = split_csv_row(line, columns.separator());
    if (std::ranges::all_of(row, &std::string::empty) || line.starts_with('#')) return;
    if (row.size() != columns.names().size() || columns.cell(row, "input").empty()) {
      fail("{}:{}: a row needs an input and {} cells, but this has {}; correct it", cells.file(), number,
           columns.names().size(), row.size());
    }
    CounterFile& counters = cells.counters();
    const std::string gpu = table_text(columns.cell(row, "gpu"));
    if (!counters.kernels.empty() && gpu != counters.device.name) {
      fail("{}:{}: this row is from '{}' and those above from '{}'; keep a table for each GPU", cells.file(), number,
           shorten(gpu, 60), shorten(counters.device.name, 60));
    }
    counters.device.name = gpu;
    counters.kernels.push_back(
        {.input = table_text(columns.cell(row, "input")), .name = table_text(columns.cell(row, "kernel"))});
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
  std::set<std::string> metrics;
  for (const MeasuredKernel& kernel : counters.kernels) {
    for (const auto& [name, value] : kernel.metrics) metrics.insert(name);
  }
  std::vector<std::string> header = {"input", "kernel", "gpu"};
  header.insert(header.end(), metrics.begin(), metrics.end());
  std::string table = csv_row(header);
  for (const MeasuredKernel& kernel : counters.kernels) {
    std::vector<std::string> row = {kernel.input, kernel.name, counters.device.name};
    for (const std::string& name : metrics) {
      const auto metric = kernel.metrics.find(name);
      row.push_back(metric == kernel.metrics.end() ? "" : fmt::format("{}", metric->second));
    }
    table += csv_row(row);
  }
  return table;
}

}  // namespace warpline
