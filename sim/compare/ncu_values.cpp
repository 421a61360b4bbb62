#include "sim/compare/ncu_values.h"

#include <algorithm>
#include <cmath>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_device.h"
#include "sim/compare/counter_rows.h"
#include "sim/compare/metric_labels.h"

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
    {"sm frequency", "gpc__cycles_elapsed.avg.per_second"},
    {"dram frequency", "dram__cycles_elapsed.avg.per_second"},
    {"memory frequency", "dram__cycles_elapsed.avg.per_second"},
    {"dram throughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"# sms", "launch__sm_count"},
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
  // --print-metric-name label-name gives "Duration (gpu__time_duration.sum)".
  if (const std::size_t open = label.rfind('('); label.ends_with(')') && label.find("__", open) != label.npos) {
    label = label.substr(open + 1, label.size() - open - 2);
  }
  std::string name = to_lower(label);
  // Another section has this label for a percentage.
  if (name == "memory throughput" && unit.find("byte") != std::string_view::npos) return "dram__bytes.sum.per_second";
  const auto* synonym = std::ranges::find(kNcuSynonyms, name, [](const auto& entry) { return entry.first; });
  return synonym == std::end(kNcuSynonyms) ? name : std::string(synonym->second);
}

// Other metrics may be words or lists, and some that sample over time are left empty.
bool must_be_a_number(const std::string& metric, std::string_view value) {
  if (value.empty())
    return metric_label(usual_metric_name(metric)) != usual_metric_name(metric) || metric.starts_with("dram__bytes");
  const std::string lower = to_lower(value);
  if (lower == "n/a" || lower == "nan" || lower == "no data" || value.starts_with('(')) return false;
  constexpr std::string_view kRollUps[] = {".sum", ".max", ".pct", ".ratio", ".per_second"};
  return is_device_attribute(metric) || is_spreadsheet_error(value) ||
         std::ranges::any_of(kRollUps, [&](std::string_view ending) { return metric.ends_with(ending); });
}

}  // namespace

std::size_t add_ncu_kernel(const NcuKernel& kernel, CounterCells& cells) {
  const auto shape = [&](std::string_view text) {
    const std::optional<Dim3> size = parse_launch_shape(text);
    // Early releases gave a summary's shapes as single numbers.
    if (size || text.empty() || parse_number(text)) return size;
    fail("{}:{}: '{}' is not a size such as (256, 1, 1); correct it", cells.file(), kernel.line, shorten(text, 40));
  };
  CounterFile& counters = cells.counters();
  counters.format = CounterFormat::NsightCompute;
  counters.kernels.push_back({.name = std::string(kernel.name),
                              .grid = shape(kernel.grid),
                              .block = shape(kernel.block),
                              .is_average = kernel.is_average});
  if (!kernel.capability.empty()) {
    const std::optional<double> capability =
        parse_number(plain_number(kernel.capability, decimal_mark_of(kernel.capability)).value_or(""));
    if (!capability || *capability < 1 || *capability > 99) {
      fail("{}:{}: '{}' is not a compute capability such as 8.6; correct it", cells.file(), kernel.line,
           shorten(kernel.capability, 40));
    }
    const auto version = static_cast<std::uint32_t>(std::lround(10 * *capability));
    std::uint32_t& first = counters.device.compute_capability;
    if (first == 0) first = version;
    if (first != version)
      cells.note_other_gpu(fmt::format("a GPU of compute capability {}", kernel.capability), kernel.line);
  }
  return counters.kernels.size() - 1;
}

void add_ncu_row(const NcuRow& row, std::size_t kernel, CounterCells& cells) {
  cells.require_metric_name(row.label, row.line);
  const std::string metric = ncu_metric_name(row.label, row.unit);
  if (metric == kGpuNameMetric) return cells.name_gpu(row.value, row.line);
  if (metric.starts_with("device__") && !is_device_attribute(metric)) return;
  // --print-metric-instances puts the parts after the whole: "256 (128; 128)".
  const std::string_view whole = row.value.substr(0, row.value.find(" ("));
  if (!cells.add(kernel, metric, whole, row.unit, row.line) && must_be_a_number(metric, row.value)) {
    cells.refuse_value(row.label, row.value, row.line);
  }
}

}  // namespace warpline
