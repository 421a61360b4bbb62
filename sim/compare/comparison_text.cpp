#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/compare/comparison_report.h"

namespace warpline {
namespace {

constexpr std::size_t kMostKernelsInFull = 3;
constexpr std::size_t kMostUnmatchedListed = 10;

std::string counter_text(double value) {
  const bool as_count = value >= 0 && value < 1e18 && (value == std::floor(value) || value >= 1000);
  return as_count ? format_count(std::llround(value)) : fmt::format("{:.2f}", value);
}

// "0" only where the two are equal.
std::string signed_error_text(double error) {
  if (error == 0) return "0";
  return std::abs(error) < 100 ? fmt::format("{:+.1f}", error) : fmt::format("{:+.0f}", error);
}

// Within one input a kernel goes by its number and name; in a suite, by its file as well.
std::vector<std::string> pair_names(const std::vector<KernelPair>& pairs) {
  std::map<std::string, std::size_t> kernels_of;
  for (const KernelPair& pair : pairs) ++kernels_of[pair.input];
  std::vector<std::string> names;
  for (const KernelPair& pair : pairs) {
    const std::string file = std::filesystem::path(pair.input).filename().string();
    const std::string stem = file.substr(0, file.find('.'));
    const std::string kernel = bare_kernel_name(pair.name);
    names.push_back(kernels_of.size() == 1        ? fmt::format("{} {}", names.size() + 1, kernel)
                    : kernels_of[pair.input] == 1 ? stem
                                                  : fmt::format("{}:{}", stem, kernel));
  }
  return names;
}

std::string kernel_in_full(const KernelPair& pair) {
  std::string text = '\n' + shorten(pair.name, 80) + '\n';
  for (const std::string& note : pair.notes) text += wrap(note, "  ! ");
  TextTable table("lrrrl");
  table.add_row({"", "predicted", "measured", "error", ""});
  std::size_t zeros = 0;
  for (const Measure& metric : metric_measures({&pair, 1})) {
    const Difference difference = metric.difference(pair).value_or(Difference{});
    if (difference.predicted == 0 && difference.measured == 0) {
      ++zeros;
      continue;
    }
    table.add_row({metric.label, counter_text(difference.predicted), counter_text(difference.measured),
                   signed_error_text(difference.error), difference.error == 0 ? "" : metric.unit});
  }
  text += table.render(2, TextTable::kAnyWidth);
  if (zeros > 0)
    text += fmt::format("  {} more {} zero on both sides.\n", zeros, zeros == 1 ? "metric is" : "metrics are");
  return text;
}

// A line for each word, so that the columns stay narrow. Shorter titles start further down.
void add_column_titles(TextTable& table, const std::vector<Measure>& measures) {
  std::size_t lines = 0;
  for (const Measure& measure : measures) lines = std::max(lines, split(measure.column, ' ').size());
  for (; lines > 0; --lines) {
    std::vector<std::string> row = {""};
    for (const Measure& measure : measures) {
      const std::vector<std::string_view> words = split(measure.column, ' ');
      row.emplace_back(lines <= words.size() ? words[words.size() - lines] : "");
    }
    table.add_row(row);
  }
}

std::string errors_by_kernel(const std::vector<KernelPair>& pairs, const std::vector<Measure>& measures) {
  TextTable table("l" + std::string(measures.size(), 'r'));
  add_column_titles(table, measures);
  const std::vector<std::string> names = pair_names(pairs);
  std::map<std::string, std::vector<std::string>> kernels_by_note;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    std::vector<std::string> row = {(pairs[i].notes.empty() ? "" : "! ") + names[i]};
    for (const Measure& measure : measures) {
      const auto difference = measure.difference(pairs[i]);
      row.push_back(difference ? signed_error_text(difference->error) : "-");
    }
    table.add_row(row);
    for (const std::string& note : pairs[i].notes) {
      std::vector<std::string>& kernels = kernels_by_note[note];
      if (std::ranges::find(kernels, names[i]) == kernels.end()) kernels.push_back(names[i]);
    }
  }
  std::string text = "\nEach kernel's error\n" + table.render(0) +
                     wrap(
                         "Hit rates are in points, DRAM writes in % of all DRAM traffic, and the rest in %. A dash "
                         "means no counter, or too little traffic to judge.");
  for (const auto& [note, kernels] : kernels_by_note)
    text += wrap(fmt::format("{}: {}", join(kernels, ", "), note), "! ");
  return text;
}

std::string means_by_metric(const std::vector<KernelPair>& pairs) {
  TextTable table("lrrrl");
  table.add_row({"", "predicted", "measured", "mean error", ""});
  for (const Measure& metric : metric_measures(pairs)) {
    const ErrorSummary summary = summarise(metric, pairs);
    if (summary.mean_predicted == 0 && summary.mean_measured == 0) continue;
    table.add_row({metric.label, counter_text(summary.mean_predicted), counter_text(summary.mean_measured),
                   fmt::format("{:.1f}", summary.mean), metric.unit});
  }
  return "\nMeans over all kernels, however small\n" + table.render(2, TextTable::kAnyWidth) +
         wrap(
             "The mean error is of each kernel's own error without its sign, so it can be far from the gap between "
             "the two means.",
             "  ");
}

std::string errors_by_measure(const std::vector<KernelPair>& pairs, const std::vector<Measure>& measures) {
  const std::vector<std::string> names = pair_names(pairs);
  std::string text = "\nErrors without their sign, over the kernels with enough traffic to judge\n";
  TextTable table("lrrrrl");
  table.add_row({"", "kernels", "mean", "90% within", "worst", "in"});
  for (const Measure& measure : measures) {
    const ErrorSummary summary = summarise(measure, pairs);
    if (measure.name == standard_measures().front().name) {
      text += fmt::format("  {} are exact on {} of {}.\n", measure.label, summary.exact, summary.kernels);
      if (summary.exact == summary.kernels) continue;
    }
    table.add_row({fmt::format("{}, {}", measure.label, split(measure.unit, ' ').front()),
                   std::to_string(summary.kernels), fmt::format("{:.2f}", summary.mean),
                   fmt::format("{:.2f}", summary.percentile_90), fmt::format("{:.2f}", summary.worst),
                   summary.worst > 0 ? shorten(names[summary.worst_pair], 16) : ""});
  }
  text += table.render(2, TextTable::kAnyWidth);
  if (std::ranges::count(measures, "dram_writes", &Measure::name) > 0)
    text += "  Here the error in DRAM writes is a share of all DRAM traffic.\n";
  return text;
}

std::string tolerances_text(const std::vector<ToleranceCheck>& checks) {
  if (checks.empty()) return "";
  TextTable table("lrrl");
  table.add_row({"", "mean error", "limit", ""});
  for (const ToleranceCheck& check : checks) {
    table.add_row({check.name, fmt::format("{:.4g}", check.error), fmt::format("{}", check.limit),
                   check.passed() ? "ok" : "OVER"});
  }
  return "\nTolerances\n" + table.render(2, TextTable::kAnyWidth);
}

std::string bullet_list(std::string_view title, const std::vector<std::string>& items, std::size_t most = SIZE_MAX) {
  if (items.empty()) return "";
  std::string text = fmt::format("\n{}\n", title);
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) text += wrap(items[i], "  - ");
  return text + (items.size() > most ? fmt::format("  and {} more (--json lists all)\n", items.size() - most) : "");
}

}  // namespace

std::string comparison_text(const ComparisonReport& report, bool details) {
  const std::vector<KernelPair>& pairs = report.comparison.pairs;
  std::string text =
      wrap(fmt::format("Predictions for {} beside the counters{}: {} kernel{}", report.config,
                       report.gpu.empty() ? "" : " of " + report.gpu, pairs.size(), pairs.size() == 1 ? "" : "s"));
  std::vector<Measure> measures = standard_measures();
  std::erase_if(measures, [&](const Measure& measure) { return summarise(measure, pairs).kernels == 0; });

  const bool in_full = details || pairs.size() <= kMostKernelsInFull || measures.empty();
  if (in_full) {
    for (const KernelPair& pair : pairs) text += kernel_in_full(pair);
  } else {
    text += errors_by_kernel(pairs, measures);
  }
  const bool is_suite = !pairs.empty() && pairs.front().input != pairs.back().input;
  if (pairs.size() > kMostKernelsInFull && (details || !is_suite)) text += means_by_metric(pairs);
  if (pairs.size() > 1 && !measures.empty()) text += errors_by_measure(pairs, measures);

  text += bullet_list("Predicted, but not in the counters", report.comparison.only_predicted, kMostUnmatchedListed);
  text += bullet_list("In the counters, but not predicted", report.comparison.only_measured, kMostUnmatchedListed);
  text += bullet_list("Notes", report.notes);
  text += bullet_list("Known differences", known_differences(report));
  if (const std::string command = command_for_missing_counters(report); !command.empty()) {
    text += fmt::format("\nTo collect the counters that are missing:\n  {}\n", command);
  }
  return text + tolerances_text(report.checks);
}

}  // namespace warpline
