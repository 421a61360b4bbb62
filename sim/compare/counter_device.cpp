#include "sim/compare/counter_device.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace warpline {
namespace {

constexpr std::string_view kAttributePrefix = "device__attribute_";
constexpr const char* kMajorAttribute = "compute_capability_major";
constexpr const char* kMinorAttribute = "compute_capability_minor";

// Each attribute with its field, and how many of its units make one of the field's.
void for_each_attribute(auto& device, const auto& visit) {
  visit("multiprocessor_count", device.sms, 1);
  visit("l2_cache_size", device.l2_size, 1);
  visit("clock_rate", device.clock_mhz, 1000);
  visit("memory_clock_rate", device.memory_clock_mhz, 1000);
  visit("global_memory_bus_width", device.memory_bus_bits, 1);
  visit("max_warps_per_multiprocessor", device.max_warps, 1);
  visit("max_blocks_per_multiprocessor", device.max_blocks, 1);
  visit("max_registers_per_multiprocessor", device.registers, 1);
  visit("max_shared_memory_per_multiprocessor", device.shared_size, 1);
}

std::string attribute_metric(const char* name) { return std::string(kAttributePrefix) + name; }

std::uint32_t as_count(double value) { return static_cast<std::uint32_t>(std::clamp(std::round(value), 0.0, 4e9)); }

double first_value(const CounterFile& counters, const std::string& metric) {
  for (const MeasuredKernel& kernel : counters.kernels) {
    if (kernel.metrics.contains(metric)) return kernel.metrics.at(metric);
  }
  return 0;
}

// Weighted by time, since the rates of a very short kernel come out low. 0 if no kernel has it.
double mean_over_time(const CounterFile& counters, const std::string& metric) {
  double sum = 0;
  double time = 0;
  for (const MeasuredKernel& kernel : counters.kernels) {
    if (!kernel.metrics.contains(metric)) continue;
    const double duration = std::max(metric_in(kernel.metrics, "gpu__time_duration.sum").value_or(0), 1.0);
    sum += kernel.metrics.at(metric) * duration;
    time += duration;
  }
  return time == 0 ? 0 : sum / time;
}

// The details page has no attributes, but it gives DRAM's rate both in bytes and as a share of the peak.
std::uint32_t bus_bits_from_rates(const CounterFile& counters) {
  // The share has two decimals.
  constexpr double kLeastPercent = 5;
  constexpr double kChannelBits = 32;
  for (const MeasuredKernel& kernel : counters.kernels) {
    const double percent =
        metric_in(kernel.metrics, "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed").value_or(0);
    const double clock = metric_in(kernel.metrics, "dram__cycles_elapsed.avg.per_second").value_or(0);
    const double bytes = metric_in(kernel.metrics, "dram__bytes.sum.per_second").value_or(0);
    if (percent < kLeastPercent || clock <= 0 || bytes <= 0) continue;
    return as_count(std::round(8 * bytes / (percent / 100) / (2 * clock) / kChannelBits) * kChannelBits);
  }
  return 0;
}

}  // namespace

bool is_device_attribute(std::string_view metric) {
  if (!metric.starts_with(kAttributePrefix)) return false;
  metric.remove_prefix(kAttributePrefix.size());
  bool is_known = metric == kMajorAttribute || metric == kMinorAttribute;
  const Device any;
  for_each_attribute(any, [&](const char* name, auto /*field*/, double /*scale*/) { is_known |= metric == name; });
  return is_known;
}

Metrics device_attributes(const Device& device) {
  if (device.compute_capability == 0 || device.sms == 0) return {};
  const std::uint32_t major = device.compute_capability / 10;
  Metrics metrics = {{attribute_metric(kMajorAttribute), major},
                     {attribute_metric(kMinorAttribute), device.compute_capability % 10}};
  for_each_attribute(device, [&](const char* name, auto field, double scale) {
    if (field != 0) metrics[attribute_metric(name)] = static_cast<double>(field) * scale;
  });
  return metrics;
}

void take_device_metrics(CounterFile& counters) {
  Device& device = counters.device;
  if (const double major = first_value(counters, attribute_metric(kMajorAttribute)); major > 0) {
    device.compute_capability = as_count(10 * major + first_value(counters, attribute_metric(kMinorAttribute)));
  }
  for_each_attribute(device, [&](const char* name, auto& field, double scale) {
    field = as_count(first_value(counters, attribute_metric(name)) / scale);
  });
  if (device.sms == 0) device.sms = as_count(first_value(counters, "launch__sm_count"));
  if (device.memory_bus_bits == 0) device.memory_bus_bits = bus_bits_from_rates(counters);

  // The attributes are the highest clocks, and ncu holds the GPU well below them.
  const std::uint32_t clock = as_count(mean_over_time(counters, "gpc__cycles_elapsed.avg.per_second") / 1e6);
  const std::uint32_t memory_clock = as_count(mean_over_time(counters, "dram__cycles_elapsed.avg.per_second") / 1e6);
  counters.has_measured_clock = clock > 0;
  if (clock > 0) device.clock_mhz = clock;
  if (memory_clock > 0) device.memory_clock_mhz = memory_clock;

  for (MeasuredKernel& kernel : counters.kernels) {
    std::erase_if(kernel.metrics, [](const auto& metric) { return is_device_attribute(metric.first); });
  }
}

}  // namespace warpline
