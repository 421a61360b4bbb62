#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/compare/matching.h"

namespace warpline {

struct Difference {
  double predicted = 0;
  double measured = 0;
  double error = 0;  // signed; points for a percentage, else percent
};

// One of the few figures by which a prediction is judged.
struct Measure {
  std::string name;  // for --tolerance and JSON
  std::string label;
  std::string column;  // a label of a few short words
  std::string unit;    // of the error
  std::vector<std::string> counters;

  // Empty if a counter is missing, or if there is so little traffic that the profiler's own would swamp it.
  std::function<std::optional<Difference>(const KernelPair&)> difference;
};

const std::vector<Measure>& standard_measures();

// A measure of just this metric, with no kernel left out.
Measure metric_measure(const std::string& metric);

// One for each metric that both sides of some pair have.
std::vector<Measure> metric_measures(std::span<const KernelPair> pairs);

// Of absolute errors.
struct ErrorSummary {
  std::size_t kernels = 0;
  std::size_t exact = 0;
  double mean = 0;
  double percentile_90 = 0;  // by nearest rank
  double worst = 0;
  std::size_t worst_pair = 0;
  double mean_predicted = 0;
  double mean_measured = 0;
};

ErrorSummary summarise(const Measure& measure, std::span<const KernelPair> pairs);

// A limit on a mean error.
struct ToleranceCheck {
  std::string name;
  double limit = 0;
  double error = 0;

  bool passed() const { return error <= limit; }
};

// Each is "LIMIT", for every standard measure not named by another, or "NAME=LIMIT" for a measure or a metric.
class Tolerances {
 public:
  explicit Tolerances(const std::vector<std::string>& texts);

  // Throws if a limit has nothing to check.
  std::vector<ToleranceCheck> check(std::span<const KernelPair> pairs) const;

 private:
  std::map<std::string, double> limits_;  // the general one under ""
};

}  // namespace warpline
