#include <algorithm>
#include <cmath>

#include "sim/compare/comparison_report.h"
#include "sim/compare/ncu_command.h"

namespace warpline {
namespace {

bool has_uneven_l2_totals(const KernelPair& pair) {
  constexpr double kMostStray = 0.1;  // of all sectors
  const std::optional<double> all = metric_in(pair.measured, "lts__t_sectors.sum");
  const std::optional<double> hits = metric_in(pair.measured, "lts__t_sectors_lookup_hit.sum");
  const std::optional<double> misses = metric_in(pair.measured, "lts__t_sectors_lookup_miss.sum");
  return all && hits && misses && std::abs(*hits + *misses - *all) > kMostStray * *all;
}

}  // namespace

std::vector<std::string> known_differences(const ComparisonReport& report) {
  const std::vector<KernelPair>& pairs = report.comparison.pairs;
  const auto compared = [&](const char* metric) {
    return std::ranges::any_of(pairs, [&](const KernelPair& pair) {
      return pair.predicted.contains(metric) && pair.measured.contains(metric);
    });
  };
  const bool is_nvprof = report.format == CounterFormat::Nvprof;
  std::vector<std::string> notes;
  const auto note_if = [&](bool applies, const char* text) {
    if (applies) notes.emplace_back(text);
  };
  note_if(
      !report.warm && !is_nvprof,
      "Each kernel starts with empty caches, as under ncu. For counters taken with --cache-control none, add --warm.");
  note_if(!report.warm && is_nvprof,
          "Each kernel starts with empty caches here, but nvprof does not empty them. Try --warm.");
  note_if(report.warm,
          "L2 stays warm between kernels. Under ncu that needs --cache-control none --replay-mode application.");
  note_if(compared("lts__t_sector_hit_rate.pct") || compared("lts__t_sectors_lookup_hit.sum"),
          "Stores count as L2 hits on both sides, so a plain copy shows about 50 % with no read hit at all.");
  note_if(compared("lts__t_sector_hit_rate.pct") || compared("lts__t_sectors.sum"),
          "The GPU adds tens of thousands of background sectors, nearly all hits, to the L2 totals of any kernel. They "
          "are not predicted, so these totals and the L2 hit rate of a small kernel differ.");
  note_if(std::ranges::any_of(pairs, has_uneven_l2_totals),
          "For some kernel, the measured L2 hits and misses do not add up to the measured L2 sectors, so those three "
          "counters cannot all be right.");
  note_if(compared("dram__sectors_write.sum") || compared("dram_write_transactions"),
          "What is still dirty in L2 when a kernel ends is not among its DRAM writes. The measured writes may "
          "include up to 75,000 sectors that ncu itself left there.");
  note_if(report.has_measured_clock,
          "The config runs at the clocks that ncu measured, which are the GPU's base clocks unless ncu had "
          "--clock-control none.");
  note_if(
      compared("gpu__time_duration.sum") && report.format == CounterFormat::NsightCompute && !report.has_measured_clock,
      "ncu slows the GPU to its base clock unless given --clock-control none.");
  bool has_fewer_shared_requests = false;
  bool has_more_shared_requests = false;
  for (const char* metric : {"smsp__inst_executed_op_shared_ld.sum", "smsp__inst_executed_op_shared_st.sum"}) {
    const Measure measure = metric_measure(metric);
    for (const KernelPair& pair : pairs) {
      const auto difference = measure.difference(pair);
      has_fewer_shared_requests |= difference && difference->error < 0;
      has_more_shared_requests |= difference && difference->error > 0;
    }
  }
  note_if(has_fewer_shared_requests,
          "The GPU's count of shared requests includes those in which no lane is active. Compare the passes.");
  note_if(has_more_shared_requests,
          "The GPU's count of shared requests leaves out matrix loads and stores (ldmatrix and stmatrix). Its count "
          "of passes includes them.");
  note_if(compared("gld_transactions"), "gld_transactions counts sectors only from Volta on.");
  note_if(report.has_rounded_units, "Values in scaled units keep only two decimals; give ncu --print-units base.");
  note_if(std::ranges::any_of(pairs, [](const KernelPair& pair) { return pair.launches > 1; }),
          "Where the counters are a mean over launches, so is the prediction.");
  return notes;
}

std::string command_for_missing_counters(const ComparisonReport& report) {
  std::vector<std::string> metrics;
  bool some_missing = report.comparison.pairs.empty();
  for (const Measure& measure : standard_measures()) {
    for (const std::string& counter : measure.counters) {
      if (std::ranges::find(metrics, counter) == metrics.end()) metrics.push_back(counter);
      for (const KernelPair& pair : report.comparison.pairs) some_missing |= !pair.measured.contains(counter);
    }
  }
  if (!some_missing && report.comparison.only_predicted.empty()) return "";
  return shell_line(
      ncu_command({.metrics = metrics, .compute_capability = report.compute_capability, .warm = report.warm},
                  "counters.csv", {"./app"}));
}

}  // namespace warpline
