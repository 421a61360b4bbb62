#pragma once

#include <string>
#include <vector>

#include "sim/compare/measures.h"

namespace warpline {

struct ComparisonReport {
  Comparison comparison;
  std::string config;
  std::string gpu;  // that the counters are from; may be empty
  CounterFormat format = CounterFormat::Table;
  bool warm = false;
  bool has_rounded_units = false;
  bool has_measured_clock = false;  // and the config runs at it
  std::uint32_t compute_capability = 0;
  std::vector<std::string> notes;
  std::vector<ToleranceCheck> checks;
};

// Why a right prediction may still differ from these counters.
std::vector<std::string> known_differences(const ComparisonReport& report);

// The line that collects all the standard measures' counters; empty if none is missing.
std::string command_for_missing_counters(const ComparisonReport& report);

// Every metric of every kernel if there are only a few, or with `details`; else a row of errors for each.
std::string comparison_text(const ComparisonReport& report, bool details);
std::string comparison_json(const ComparisonReport& report);
std::string comparison_csv(const ComparisonReport& report);

// A bar chart of the first kernels' errors in the main measures, and of their mean over all kernels.
std::string comparison_svg(const ComparisonReport& report);

}  // namespace warpline
