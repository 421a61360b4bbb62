#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/report/profiler_metrics.h"
#include "sim/stream/source.h"

namespace warpline {

inline std::optional<double> metric_in(const Metrics& metrics, const std::string& name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? std::nullopt : std::optional(found->second);
}

struct MeasuredKernel {
  std::string input;  // in a table of several inputs
  std::string name;   // in any of the profilers' spellings; empty if rows simply follow the launches
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  bool is_average = false;  // over all the launches of this name and shape
  Metrics metrics;
};

enum class CounterFormat : std::uint8_t { NsightCompute, Nvprof, Table };

struct CounterFile {
  CounterFormat format = CounterFormat::Table;
  Device device;  // as much as the file tells of it
  std::vector<MeasuredKernel> kernels;
  bool has_rounded_units = false;
  bool has_measured_clock = false;  // the device's clocks are those at which the kernels ran
  std::vector<std::string> notes;
};

// The CSV or text of Nsight Compute or nvprof, or a table with a column "input". `file` names it in errors.
CounterFile parse_counters(std::string_view bytes, const std::string& file);

// A row for each kernel: input, kernel, gpu, then every metric and what is known of the GPU.
std::string counter_table(const CounterFile& counters);

}  // namespace warpline
