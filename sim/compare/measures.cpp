#include "sim/compare/measures.h"

#include <algorithm>
#include <cmath>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/metric_labels.h"

namespace warpline {
namespace {

using MetricNames = std::vector<std::string>;

// Predicting something where nothing was measured counts as 100 %.
double percent_error(double predicted, double measured, double whole) {
  if (whole == 0) return predicted == measured ? 0 : 100;
  return 100 * (predicted - measured) / whole;
}

bool is_percentage(std::string_view metric) {
  return metric.find(".pct") != std::string_view::npos || metric.ends_with("_efficiency") || metric.ends_with("_rate");
}

// For the first of the names that both sides have.
std::optional<Difference> difference_in(const KernelPair& pair, const MetricNames& names) {
  for (const std::string& name : names) {
    const auto predicted = metric_in(pair.predicted, name);
    const auto measured = metric_in(pair.measured, name);
    if (!predicted || !measured) continue;
    const double error = is_percentage(name) ? *predicted - *measured : percent_error(*predicted, *measured, *measured);
    return Difference{*predicted, *measured, error};
  }
  return std::nullopt;
}

// The worst of the four, which should all be exact.
Measure global_counts() {
  MetricNames counters;
  for (const char* operation : {"ld", "st"}) {
    for (const char* what : {"requests", "sectors"}) {
      counters.push_back(fmt::format("l1tex__t_{}_pipe_lsu_mem_global_op_{}.sum", what, operation));
    }
  }
  const auto worst_of = [](const KernelPair& pair, const MetricNames& names) {
    std::optional<Difference> worst;
    for (const std::string& name : names) {
      const auto difference = difference_in(pair, {name});
      if (difference && (!worst || std::abs(difference->error) > std::abs(worst->error))) worst = difference;
    }
    return worst;
  };
  return {"global_counts", "Global requests and sectors", "global counts", "%", counters, [=](const KernelPair& pair) {
            const auto worst = worst_of(pair, counters);
            return worst ? worst : worst_of(pair, {"gld_transactions", "gst_transactions"});
          }};
}

// `rates` serve where the counters hold a rate but not its parts.
Measure hit_rate_measure(Measure measure, const std::string& counter, double least, const MetricNames& rates) {
  const std::string all = counter + ".sum";
  const std::string hit = counter + "_lookup_hit.sum";
  measure.unit = "points";
  measure.counters = {all, hit};
  measure.difference = [=](const KernelPair& pair) -> std::optional<Difference> {
    const auto lookups = difference_in(pair, {all});
    const auto hits = difference_in(pair, {hit});
    if ((lookups ? lookups->measured : metric_in(pair.predicted, all).value_or(0)) < least) return std::nullopt;
    if (!lookups || !hits) return difference_in(pair, rates);
    const double predicted = 100 * hits->predicted / std::max(lookups->predicted, 1.0);
    const double measured = 100 * hits->measured / lookups->measured;
    return Difference{predicted, measured, predicted - measured};
  };
  return measure;
}

Measure amount_measure(Measure measure, const MetricNames& names, double least) {
  measure.unit = "%";
  measure.counters = {names.front()};
  measure.difference = [=](const KernelPair& pair) {
    const auto difference = difference_in(pair, names);
    return difference && difference->measured >= least ? difference : std::nullopt;
  };
  return measure;
}

// Set against all DRAM traffic, since most of a small kernel's writes are still in L2 when it ends.
Measure dram_write_measure(const MetricNames& read_names, double least) {
  const MetricNames write_names = {"dram__sectors_write.sum", "dram_write_transactions"};
  return {"dram_writes",
          "DRAM write sectors",
          "DRAM writes",
          "% of traffic",
          {write_names.front()},
          [=](const KernelPair& pair) -> std::optional<Difference> {
            const auto reads = difference_in(pair, read_names);
            auto writes = difference_in(pair, write_names);
            if (!reads || !writes || reads->measured + writes->measured < least) return std::nullopt;
            writes->error = percent_error(writes->predicted, writes->measured, reads->measured + writes->measured);
            return writes;
          }};
}

}  // namespace

const std::vector<Measure>& standard_measures() {
  static const MetricNames kDramReads = {"dram__sectors_read.sum", "dram_read_transactions"};
  static const std::vector<Measure> kMeasures = {
      global_counts(),
      hit_rate_measure({"l1_load_hit_rate", "L1 load hit rate", "L1 load hits"},
                       "l1tex__t_sectors_pipe_lsu_mem_global_op_ld", 1e3, {}),
      hit_rate_measure({"l1_hit_rate", "L1 hit rate", "all L1 hits"}, "l1tex__t_sectors", 1e3,
                       {"l1tex__t_sector_hit_rate.pct", "tex_cache_hit_rate"}),
      hit_rate_measure({"l2_read_hit_rate", "L2 read hit rate", "L2 read hits"}, "lts__t_sectors_srcunit_tex_op_read",
                       1e4, {"l2_tex_read_hit_rate"}),
      hit_rate_measure({"l2_hit_rate", "L2 hit rate", "all L2 hits"}, "lts__t_sectors", 1e6,
                       {"lts__t_sector_hit_rate.pct"}),
      amount_measure({"l2_reads", "L2 read sectors", "L2 reads"},
                     {"lts__t_sectors_srcunit_tex_op_read.sum", "l2_tex_read_transactions"}, 1e4),
      amount_measure({"dram_reads", "DRAM read sectors", "DRAM reads"}, kDramReads, 2e4),
      dram_write_measure(kDramReads, 1e5),
      amount_measure({"cycles", "Cycles", "cycles"}, {"gpc__cycles_elapsed.max"}, 0),
  };
  return kMeasures;
}

Measure metric_measure(const std::string& metric) {
  return {metric,   metric_label(metric),
          "",       is_percentage(metric) ? "points" : "%",
          {metric}, [metric](const KernelPair& pair) { return difference_in(pair, {metric}); }};
}

std::vector<Measure> metric_measures(std::span<const KernelPair> pairs) {
  std::map<std::pair<std::size_t, std::string>, Measure> in_order;
  for (const KernelPair& pair : pairs) {
    for (const auto& [name, value] : pair.predicted) {
      const std::pair key(metric_rank(name), name);
      if (pair.measured.contains(name) && !in_order.contains(key)) in_order[key] = metric_measure(name);
    }
  }
  std::vector<Measure> measures;
  measures.reserve(in_order.size());
  for (auto& [key, measure] : in_order) measures.push_back(std::move(measure));
  return measures;
}

ErrorSummary summarise(const Measure& measure, std::span<const KernelPair> pairs) {
  ErrorSummary summary;
  std::vector<double> errors;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto difference = measure.difference(pairs[i]);
    if (!difference) continue;
    const double error = std::abs(difference->error);
    if (errors.empty() || error > summary.worst) {
      summary.worst = error;
      summary.worst_pair = i;
    }
    errors.push_back(error);
    summary.exact += error == 0 ? 1 : 0;
    summary.mean += error;
    summary.mean_predicted += difference->predicted;
    summary.mean_measured += difference->measured;
  }
  summary.kernels = errors.size();
  if (errors.empty()) return summary;
  for (double* sum : {&summary.mean, &summary.mean_predicted, &summary.mean_measured}) {
    *sum /= static_cast<double>(errors.size());
  }
  std::ranges::sort(errors);
  summary.percentile_90 = errors[divide_rounding_up(9 * errors.size(), 10) - 1];
  return summary;
}

Tolerances::Tolerances(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    const std::string name = equals == std::string::npos ? "" : to_lower(trim(text.substr(0, equals)));
    std::string_view number = trim(std::string_view(text).substr(equals + 1));
    if (number.ends_with('%')) number = trim(number.substr(0, number.size() - 1));
    const std::optional<double> limit = parse_number(number);
    if (!limit || *limit < 0) fail("--tolerance: '{}' is not a limit such as 5 or cycles=12.5", text);
    if (!limits_.emplace(name, *limit).second) fail("--tolerance: '{}' repeats an earlier limit; keep one", text);
  }
}

std::vector<ToleranceCheck> Tolerances::check(std::span<const KernelPair> pairs) const {
  std::vector<ToleranceCheck> checks;
  std::vector<std::string> checkable;
  const auto add_checks = [&](const std::vector<Measure>& measures, bool take_general_limit) {
    for (const Measure& measure : measures) {
      const ErrorSummary summary = summarise(measure, pairs);
      if (summary.kernels == 0) continue;
      checkable.push_back(measure.name);
      const auto limit = limits_.find(limits_.contains(measure.name) || !take_general_limit ? measure.name : "");
      if (limit != limits_.end()) checks.push_back({measure.name, limit->second, summary.mean});
    }
  };
  add_checks(standard_measures(), true);
  const bool has_standard_measure = !checkable.empty();
  add_checks(metric_measures(pairs), false);
  for (const auto& [name, limit] : limits_) {
    if (name.empty() ? has_standard_measure : std::ranges::find(checkable, name) != checkable.end()) continue;
    fail("--tolerance: no kernel has the counters and the traffic for {}; the nearest that can be checked is '{}'",
         name.empty() ? "any standard measure" : "'" + name + "'", nearest_name(name, checkable));
  }
  return checks;
}

}  // namespace warpline
