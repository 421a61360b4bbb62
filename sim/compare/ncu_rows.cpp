#include <algorithm>
#include <cmath>
#include <map>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_rows.h"

namespace warpline {
namespace {

constexpr std::string_view kGpuNameMetric = "device__attribute_display_name";

// The labels that sections print, and the names that Pascal used.
constexpr std::pair<std::string_view, std::string_view> kNcuSynonyms[] = {
    {"duration", "gpu__time_duration.sum"},
    {"elapsed cycles", "gpc__cycles_elapsed.max"},
    {"executed instructions", "smsp__inst_executed.sum"},
    {"l1/tex hit rate", "l1tex__t_sector_hit_rate.pct"},
    {"l1 hit rate", "l1tex__t_sector_hit_rate.pct"},
    {"l2 hit rate", "lts__t_sector_hit_rate.pct"},
    {"shared memory configuration size", "launch__shared_mem_config_size"},
    {"gpu__time_duration", "gpu__time_duration.sum"},
    {"dram__read_sectors", "dram__sectors_read.sum"},
    {"dram__write_sectors", "dram__sectors_write.sum"},
    {"dram__read_bytes", "dram__bytes_read.sum"},
    {"dram__write_bytes", "dram__bytes_write.sum"},
    {"lts__request_total_sectors_hitrate_pct", "lts__t_sector_hit_rate.pct"},
    {"gpc__elapsed_cycles_max", "gpc__cycles_elapsed.max"},
    {"smsp__inst_executed_sum", "smsp__inst_executed.sum"},
};

std::string ncu_metric_name(std::string_view label, std::string_view unit) {
  std::string name = to_lower(label);
  // Another section has this label for a percentage.
  if (name == "memory throughput" && unit.find("byte") != std::string_view::npos) return "dram__bytes.sum.per_second";
  const auto* synonym = std::ranges::find(kNcuSynonyms, name, [](const auto& entry) { return entry.first; });
  return synonym == std::end(kNcuSynonyms) ? name : std::string(synonym->second);
}

class NcuRows {
 public:
  NcuRows(CsvColumns columns, CounterCells& cells) : columns_(std::move(columns)), cells_(cells) {}

  void operator()(std::string_view line, std::size_t number) {
    const CsvColumns::Row row = columns_.row(line);
    const bool has_metric_rows = columns_.has("metric name");
    if (!has_metric_rows && units_.empty() && row[0].empty() && line.size() + 1 >= row.size()) units_ = row;
    // What a rule advises has no metric, and may run over several lines.
    if (!parse_number(row[0]) || columns_.cell(row, has_metric_rows ? "metric name" : "kernel name").empty()) return;
    if (std::ranges::count(line, '"') % 2 != 0) {
      fail("{}:{}: the row stops inside a quoted value; the file is cut short, so collect it again", cells_.file(),
           number);
    }
    const std::size_t kernel = kernel_of(row);
    if (has_metric_rows) {
      add(kernel, columns_.cell(row, "metric name"), columns_.cell(row, is_summary() ? "average" : "metric value"),
          columns_.cell(row, "metric unit"), number);
      return;
    }
    for (std::size_t column = 0; column < columns_.names().size(); ++column) {
      const std::string& metric = columns_.names()[column];
      if (metric.find("__") != std::string::npos)
        add(kernel, metric, row[column], units_.empty() ? "" : units_[column], number);
    }
  }

 private:
  bool is_summary() const { return columns_.has("invocations"); }

  std::size_t kernel_of(const CsvColumns::Row& row) {
    const auto cell = [&](std::string_view name) { return columns_.cell(row, name); };
    CounterFile& counters = cells_.counters();
    const auto [entry, is_new] =
        kernels_.try_emplace(fmt::format("{} {} {} {} {}", row[0], cell("kernel name"), cell("grid size"),
                                         cell("block size"), cell("device")),
                             counters.kernels.size());
    if (!is_new) return entry->second;
    counters.kernels.push_back({.name = std::string(cell("kernel name")),
                                .grid = parse_dimensions(cell("grid size")),
                                .block = parse_dimensions(cell("block size")),
                                .is_average = is_summary()});
    std::string capability(cell("cc"));
    std::ranges::replace(capability, ',', '.');
    counters.device.compute_capability = std::lround(10 * std::clamp(parse_number(capability).value_or(0), 0.0, 99.0));
    return entry->second;
  }

  void add(std::size_t kernel, std::string_view label, std::string_view value, std::string_view unit,
           std::size_t line) {
    if (label == kGpuNameMetric) cells_.counters().device.name = value;
    if (!label.starts_with("device__")) cells_.add(kernel, ncu_metric_name(label, unit), value, unit, line);
  }

  CsvColumns columns_;
  CounterCells& cells_;
  CsvColumns::Row units_;
  std::map<std::string, std::size_t> kernels_;
};

}  // namespace

RowReader ncu_rows(std::string_view header, CounterCells& cells) {
  CsvColumns columns(header);
  if (!columns.has("kernel name") || (columns.names()[0] != "id" && columns.names()[0] != "process id")) return {};
  cells.counters().format = CounterFormat::NsightCompute;
  return NcuRows(std::move(columns), cells);
}

}  // namespace warpline
