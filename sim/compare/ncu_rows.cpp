#include <algorithm>
#include <map>

#include "sim/base/csv.h"
#include "sim/compare/counter_rows.h"
#include "sim/compare/ncu_values.h"

namespace warpline {
namespace {

class NcuRows {
 public:
  NcuRows(CsvColumns columns, CounterCells& cells)
      : columns_(std::move(columns)), cells_(cells), checker_(columns_, shape(), cells.file()) {}

  void operator()(std::string_view line, std::size_t number) {
    if (in_advice_) {
      const RowEnd end = end_of_continued_row(line, columns_.separator());
      in_advice_ = end == RowEnd::Later;
      if (end != RowEnd::StrayQuote) return;
    }
    CsvColumns::Row row = columns_.row(line);
    if (is_units(row)) {
      units_ = std::move(row);
      units_.resize(columns_.names().size());
      return;
    }
    if (!checker_.is_row(row)) return;
    // What a rule advises has no metric, and may run over several lines.
    if (has_metric_rows() && columns_.cell(row, "metric name").empty() && !columns_.cell(row, "rule name").empty()) {
      in_advice_ = ends_inside_quotes(line, columns_.separator());
      return;
    }
    checker_.check(row, line, number);
    const std::size_t kernel = kernel_of(row, number);
    if (has_metric_rows()) {
      add_ncu_row({columns_.cell(row, "metric name"), columns_.cell(row, "metric unit"),
                   columns_.cell(row, value_column()), number},
                  kernel, cells_);
      return;
    }
    for (std::size_t column = 0; column < columns_.names().size(); ++column) {
      const std::string& metric = columns_.names()[column];
      if (metric.find("__") == std::string::npos || row[column].empty()) continue;
      add_ncu_row({metric, units_.empty() ? std::string_view() : units_[column], row[column], number}, kernel, cells_);
    }
  }

 private:
  bool has_metric_rows() const { return columns_.has("metric name"); }
  bool is_summary() const { return columns_.has("invocations"); }
  std::string_view value_column() const { return is_summary() ? "average" : "metric value"; }
  std::string_view id_column() const { return columns_.has("id") ? "id" : "process id"; }

  RowChecker::Shape shape() const {
    const std::size_t reach =
        std::max({columns_.reach_of(value_column()), columns_.reach_of("metric name"), columns_.reach_of("metric unit"),
                  columns_.reach_of("kernel name"), columns_.reach_of(id_column())});
    return {id_column(), "kernel name", "process id", has_metric_rows() ? reach : columns_.names().size()};
  }

  bool is_units(const CsvColumns::Row& row) const {
    return !has_metric_rows() && kernels_.empty() && row.size() > 1 && !std::ranges::all_of(row, &std::string::empty) &&
           columns_.cell(row, id_column()).empty() && columns_.cell(row, "kernel name").empty() && units_.empty();
  }

  std::size_t kernel_of(const CsvColumns::Row& row, std::size_t number) {
    const auto cell = [&](std::string_view name) { return columns_.cell(row, name); };
    CounterFile& counters = cells_.counters();
    const auto [entry, is_new] =
        kernels_.try_emplace(fmt::format("{} {} {} {} {} {}", cell("id"), cell("process id"), cell("kernel name"),
                                         cell("grid size"), cell("block size"), cell("device")),
                             counters.kernels.size());
    if (!is_new) return entry->second;
    add_ncu_kernel({cell("kernel name"), cell("grid size"), cell("block size"), cell("cc"), is_summary(), number},
                   cells_);
    return entry->second;
  }

  CsvColumns columns_;
  CounterCells& cells_;
  RowChecker checker_;
  CsvColumns::Row units_;
  bool in_advice_ = false;
  std::map<std::string, std::size_t> kernels_;
};

}  // namespace

RowReader ncu_rows(std::string_view header, CounterCells& cells) {
  CsvColumns columns(header);
  if (!columns.has("kernel name") || (!columns.has("id") && !columns.has("process id"))) return {};
  cells.counters().format = CounterFormat::NsightCompute;
  return NcuRows(std::move(columns), cells);
}

}  // namespace warpline
