#include <algorithm>
#include <map>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_rows.h"

namespace warpline {
namespace {

constexpr std::string_view kNvprofLaunchColumns[] = {"device", "context", "stream", "kernel", "correlation_id"};

// From "Tesla V100 (0)".
std::string without_device_number(std::string_view device) { return std::string(device.substr(0, device.rfind(" ("))); }

// Some metrics are levels, as "Low (1)", and one that could not be had is "<OVERFLOW>" or "<INVALID>".
bool is_nvprof_word(std::string_view value) {
  return value.ends_with(')') || value.starts_with('<') || to_lower(value) == "n/a";
}

void add_nvprof_value(CounterCells& cells, std::size_t kernel, std::string_view metric, std::string_view value,
                      std::string_view unit, std::size_t line) {
  cells.require_metric_name(metric, line);
  if (!cells.add(kernel, metric, value, unit, line) && !is_nvprof_word(value)) cells.refuse_value(metric, value, line);
}

RowReader nvprof_summary_rows(const CsvColumns& columns, CounterCells& cells) {
  RowChecker checker(columns, {"invocations", "kernel", "device", columns.names().size()}, cells.file());
  return [columns, checker, &cells, kernels = std::map<std::string, std::size_t>()](std::string_view line,
                                                                                    std::size_t number) mutable {
    const CsvColumns::Row row = columns.row(line);
    if (!checker.is_row(row)) return;
    checker.check(row, line, number);
    const auto cell = [&](std::string_view name) { return columns.cell(row, name); };
    CounterFile& counters = cells.counters();
    cells.name_gpu(without_device_number(cell("device")), number);
    const auto [kernel, is_new] =
        kernels.try_emplace(fmt::format("{} {}", cell("device"), cell("kernel")), counters.kernels.size());
    if (is_new) counters.kernels.push_back({.name = std::string(cell("kernel")), .is_average = true});
    add_nvprof_value(cells, kernel->second, cell(columns.has("metric name") ? "metric name" : "event name"),
                     cell("avg"), "", number);
  };
}

// With metrics, or a timeline of kernels and copies.
RowReader nvprof_launch_rows(const CsvColumns& columns, CounterCells& cells) {
  const bool is_timeline = columns.has("duration");
  const std::string_view name_column = is_timeline ? "name" : "kernel";
  RowChecker checker(columns, {"context", name_column, "device", columns.names().size()}, cells.file());
  return [=, &cells, units = CsvColumns::Row()](std::string_view line, std::size_t number) mutable {
    const CsvColumns::Row row = columns.row(line);
    const auto cell = [&](std::string_view name) { return columns.cell(row, name); };
    std::string_view name = cell(name_column);
    // The units, a call of the host's, or a copy.
    if ((cell("device").empty() && cell("context").empty()) || name.starts_with('[')) {
      if (units.empty() && row.size() > 1 && !std::ranges::all_of(row, &std::string::empty) && name.empty())
        units = row;
      return;
    }
    if (!checker.is_row(row)) return;
    checker.check(row, line, number);
    units.resize(columns.names().size());
    // Older releases put the launch's number after the name.
    if (name.ends_with(']')) name = name.substr(0, name.rfind(" ["));
    const auto shape = [&](const std::string& what) {
      return parse_launch_shape(fmt::format("({},{},{})", cell(what + " x"), cell(what + " y"), cell(what + " z")));
    };
    CounterFile& counters = cells.counters();
    cells.name_gpu(without_device_number(cell("device")), number);
    counters.kernels.push_back({.name = std::string(name), .grid = shape("grid"), .block = shape("block")});
    for (std::size_t column = 0; column < columns.names().size(); ++column) {
      const std::string& metric = columns.names()[column];
      if (is_timeline ? metric != "duration" : metric.empty() || std::ranges::count(kNvprofLaunchColumns, metric) > 0)
        continue;
      if (is_timeline && units[column].empty() && parse_number(row[column])) {
        fail("{}:{}: the duration has no unit; keep the row of units under the header", cells.file(), number);
      }
      // A column of the user's own may hold anything.
      if (!is_timeline && metric.find('_') == std::string::npos) {
        cells.add(counters.kernels.size() - 1, metric, row[column], units[column], number);
        continue;
      }
      add_nvprof_value(cells, counters.kernels.size() - 1, is_timeline ? "gpu__time_duration.sum" : metric, row[column],
                       units[column], number);
    }
  };
}

RowReader nvprof_text_rows(bool has_totals, CounterCells& cells) {
  return [has_totals, &cells](std::string_view line, std::size_t number) {
    CounterFile& counters = cells.counters();
    line = trim(line);
    if (line.starts_with("Device \"")) return cells.name_gpu(without_device_number(line.substr(8)), number);
    if (line.starts_with("Kernel: ")) {
      counters.kernels.push_back({.name = std::string(line.substr(8)), .is_average = true});
      return;
    }
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, "");
    if (counters.kernels.empty() || words.size() < 2) return;
    const std::size_t values = has_totals ? 4 : 3;
    const auto is_value = [](std::string_view word) { return word.find_first_of("0123456789<") == 0; };
    const bool has_values = words.size() > values &&
                            (is_nvprof_word(words.back()) || std::all_of(words.end() - values, words.end(), is_value));
    const bool has_count = parse_number(words[0]).has_value();
    const bool names_metric = words[has_count ? 1 : 0].find('_') != std::string_view::npos;
    if (has_count && has_values && words.size() > values + 1) {
      if (is_nvprof_word(words.back())) return;
      add_nvprof_value(cells, counters.kernels.size() - 1, words[1], words[words.size() - (has_totals ? 2 : 1)], "",
                       number);
    } else if (names_metric && (has_count || has_values)) {
      fail("{}:{}: a row needs its invocations, a name and {} values; correct it", cells.file(), number, values);
    }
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
