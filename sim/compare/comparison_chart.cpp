#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/compare/comparison_report.h"
#include "sim/html/change_chart.h"

namespace warpline {

std::string comparison_svg(const ComparisonReport& report) {
  constexpr std::size_t kMostRows = 16;
  constexpr std::string_view kDrawn[] = {"l1_load_hit_rate", "l2_read_hit_rate", "dram_reads", "cycles"};
  const std::vector<KernelPair>& pairs = report.comparison.pairs;
  html::ChangeChart chart = {.title = "Error of the prediction, in percent, or in points of a hit rate",
                             .format = [](double error) { return fmt::format("{:+.1f}", error); }};
  const std::size_t rows = std::min(pairs.size(), kMostRows);
  for (std::size_t row = 0; row < rows; ++row) chart.rows.push_back({shorten(bare_kernel_name(pairs[row].name), 40)});
  chart.rows.push_back({fmt::format("signed mean of {}", pairs.size())});
  for (const Measure& measure : standard_measures()) {
    if (std::ranges::count(kDrawn, measure.name) == 0) continue;
    double sum = 0;
    double count = 0;
    for (std::size_t row = 0; row < pairs.size(); ++row) {
      const std::optional<Difference> difference = measure.difference(pairs[row]);
      if (row < rows) chart.rows[row].changes.push_back(difference ? std::optional(difference->error) : std::nullopt);
      sum += difference ? difference->error : 0;
      count += difference ? 1 : 0;
    }
    chart.series.push_back(measure.label);
    chart.rows.back().changes.push_back(count > 0 ? std::optional(sum / count) : std::nullopt);
  }
  return html::render_svg(chart);
}

}  // namespace warpline
