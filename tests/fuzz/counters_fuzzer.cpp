#include <cstddef>
#include <cstdint>

#include "sim/base/error.h"
#include "sim/compare/comparison_report.h"

// Any bytes are either refused or can be matched and reported.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  try {
    const CounterFile counters = parse_counters({reinterpret_cast<const char*>(data), size}, "counters.csv");
    const PredictedKernel predicted{{.name = "k"}, counters.kernels.back().metrics};
    const ComparisonReport report{.comparison = match_kernels("input", {predicted}, counters.kernels)};
    comparison_text(report, false);
    comparison_json(report);
    counter_table(counters);
  } catch (const Error&) {
  }
  return 0;
}
