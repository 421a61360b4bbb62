#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/compare/comparison_report.h"

namespace warpline {
namespace {

Json differences_json(const std::vector<Measure>& measures, const KernelPair& pair) {
  Json json = Json::object();
  for (const Measure& measure : measures) {
    if (const auto difference = measure.difference(pair)) {
      json[measure.name] = {
          {"predicted", difference->predicted}, {"measured", difference->measured}, {"error", difference->error}};
    }
  }
  return json;
}

Json summaries_json(const std::vector<Measure>& measures, const std::vector<KernelPair>& pairs) {
  Json json = Json::object();
  for (const Measure& measure : measures) {
    const ErrorSummary summary = summarise(measure, pairs);
    if (summary.kernels == 0) continue;
    json[measure.name] = {{"label", measure.label},
                          {"unit", measure.unit},
                          {"kernels", summary.kernels},
                          {"exact", summary.exact},
                          {"mean", summary.mean},
                          {"p90", summary.percentile_90},
                          {"worst", summary.worst},
                          {"worst_input", pairs[summary.worst_pair].input},
                          {"worst_kernel", pairs[summary.worst_pair].name}};
  }
  return json;
}

}  // namespace

std::string comparison_json(const ComparisonReport& report) {
  const std::vector<KernelPair>& pairs = report.comparison.pairs;
  const std::vector<Measure> metrics = metric_measures(pairs);
  Json kernels = Json::array();
  for (const KernelPair& pair : pairs) {
    kernels.push_back({{"input", pair.input},
                       {"name", pair.name},
                       {"launches", pair.launches},
                       {"notes", pair.notes},
                       {"measures", differences_json(standard_measures(), pair)},
                       {"metrics", differences_json(metrics, pair)}});
  }
  Json checks = Json::array();
  for (const ToleranceCheck& check : report.checks) {
    checks.push_back(
        {{"name", check.name}, {"limit", check.limit}, {"error", check.error}, {"passed", check.passed()}});
  }
  return json_text({{"config", report.config},
                    {"gpu", report.gpu},
                    {"warm", report.warm},
                    {"measures", summaries_json(standard_measures(), pairs)},
                    {"metrics", summaries_json(metrics, pairs)},
                    {"tolerances", checks},
                    {"kernels", kernels},
                    {"only_predicted", report.comparison.only_predicted},
                    {"only_measured", report.comparison.only_measured},
                    {"notes", report.notes},
                    {"known_differences", known_differences(report)},
                    {"collect_missing", command_for_missing_counters(report)}});
}

std::string comparison_csv(const ComparisonReport& report) {
  using Cells = std::vector<std::string>;
  const std::vector<KernelPair>& pairs = report.comparison.pairs;
  std::vector<Measure> measures = standard_measures();
  for (Measure& metric : metric_measures(pairs)) measures.push_back(std::move(metric));
  std::string text =
      csv_row(Cells{"input", "index", "kernel", "metric", "predicted", "measured", "error", "unit", "notes"});
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    std::vector<std::string> notes = report.notes;
    notes.insert(notes.end(), pairs[i].notes.begin(), pairs[i].notes.end());
    for (const Measure& measure : measures) {
      const auto difference = measure.difference(pairs[i]);
      if (!difference) continue;
      text += csv_row(Cells{pairs[i].input, std::to_string(i), pairs[i].name, measure.name,
                            fmt::format("{}", difference->predicted), fmt::format("{}", difference->measured),
                            fmt::format("{:.4f}", difference->error), measure.unit, join(notes, " ")});
    }
  }
  return text;
}

}  // namespace warpline
