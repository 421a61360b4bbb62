#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace warpline {

// A kernel's counters under Nsight Compute's names, predicted or measured. A prediction has a few more.
using Readings = std::map<std::string, double, std::less<>>;

constexpr const char* kBytesLoaded = "bytes_loaded";
constexpr const char* kMeanLatency = "mean_latency";
constexpr const char* kBytesInL2 = "bytes_in_l2";
constexpr const char* kLimit = "limit";

// A column of a lesson's table. One formula serves both the prediction and the measurement.
struct LessonColumn {
  std::string_view name;
  std::string_view title;
  std::string_view meaning;
  const char* counter;
  const char* divided_by;  // or null
  std::string (*format)(double);
  double scale = 1;

  // Bytes, nanoseconds or a share of 1, where the cell has a unit. Empty if a counter is missing.
  std::optional<double> value(const Readings& readings) const;

  // "-" if a counter is missing.
  std::string cell(const Readings& readings) const;
};

const LessonColumn& lesson_column(std::string_view name);

}  // namespace warpline
