#include <algorithm>
#include <map>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_rows.h"

namespace warpline {
namespace {

// From "Tesla V100 (0)".
std::string without_device_number(std::string_view device) { return std::string(device.substr(0, device.rfind(" ("))); }

RowReader nvprof_summary_rows(const CsvColumns& columns, CounterCells& cells) {
  return [columns, &cells, kernels = std::map<std::string, std::size_t>()](std::string_view line,
                                                                           std::size_t number) mutable {
    const CsvColumns::Row row = columns.row(line);
    if (!parse_number(columns.cell(row, "invocations"))) return;
    CounterFile& counters = cells.counters();
    counters.device.name = without_device_number(columns.cell(row, "device"));
    const auto [kernel, is_new] =
        kernels.try_emplace(std::string(columns.cell(row, "kernel")), counters.kernels.size());
    if (is_new) counters.kernels.push_back({.name = kernel->first, .is_average = true});
    cells.add(kernel->second, columns.cell(row, columns.has("metric name") ? "metric name" : "event name"),
              columns.cell(row, "avg"), "", number);
  };
}

// With metrics, or a timeline of kernels and copies.
RowReader nvprof_launch_rows(const CsvColumns& columns, CounterCells& cells) {
  return [columns, &cells, units = CsvColumns::Row()](std::string_view line, std::size_t number) mutable {
    const CsvColumns::Row row = columns.row(line);
    if (units.empty()) units = row;
    const auto cell = [&](std::string_view name) { return columns.cell(row, name); };
    const bool is_timeline = columns.has("duration");
    std::string_view name = cell(is_timeline ? "name" : "kernel");
    if (!parse_number(cell("context")) || name.starts_with("[CUDA")) return;
    // Older releases put the launch's number after the name.
    if (name.ends_with(']')) name = name.substr(0, name.rfind(" ["));
    const auto shape = [&](const std::string& what) {
      return parse_dimensions(fmt::format("({},{},{})", cell(what + " x"), cell(what + " y"), cell(what + " z")));
    };
    CounterFile& counters = cells.counters();
    counters.device.name = without_device_number(cell("device"));
    counters.kernels.push_back({.name = std::string(name), .grid = shape("grid"), .block = shape("block")});
    for (std::size_t column = 0; column < columns.names().size(); ++column) {
      const std::string& metric = columns.names()[column];
      const bool is_metric =
          is_timeline ? metric == "duration" : metric != "correlation_id" && metric != "context" && metric != "stream";
      if (is_metric) {
        cells.add(counters.kernels.size() - 1, is_timeline ? "gpu__time_duration.sum" : metric, row[column],
                  units[column], number);
      }
    }
  };
}

RowReader nvprof_text_rows(bool has_totals, CounterCells& cells) {
  return [has_totals, &cells](std::string_view line, std::size_t number) {
    CounterFile& counters = cells.counters();
    line = trim(line);
    if (line.starts_with("Device \"")) counters.device.name = without_device_number(line.substr(8));
    if (line.starts_with("Kernel: "))
      counters.kernels.push_back({.name = std::string(line.substr(8)), .is_average = true});
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, "");
    if (counters.kernels.empty() || words.size() < 5 || !parse_number(words[0])) return;
    cells.add(counters.kernels.size() - 1, words[1], words[words.size() - (has_totals ? 2 : 1)], "", number);
  };
}

}  // namespace

RowReader nvprof_rows(std::string_view header, CounterCells& cells) {
  const CsvColumns columns(header);
  RowReader reader;
  if (columns.separator() == ' ') {
    if (columns.has("invocations") && columns.has("avg")) reader = nvprof_text_rows(columns.has("total"), cells);
  } else if (columns.has("kernel") && columns.has("invocations")) {
    reader = nvprof_summary_rows(columns, cells);
  } else if (columns.has("device") && columns.has("context") && (columns.has("kernel") || columns.has("duration"))) {
    reader = nvprof_launch_rows(columns, cells);
  }
  if (reader) cells.counters().format = CounterFormat::Nvprof;
  return reader;
}

}  // namespace warpline
