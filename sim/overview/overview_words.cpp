#include "sim/overview/overview_words.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"
#include "sim/stream/abbreviation.h"

namespace warpline {
namespace {

std::string percent_label(double share) {
  return share > 0 && share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share);
}

std::string share_label(Bytes part, Bytes whole) {
  return percent_label(static_cast<double>(part) / static_cast<double>(std::max<Bytes>(whole, 1)));
}

std::string heaviest_operator(const Overview& overview) {
  if (overview.operators.size() < 2 || overview.total.l2_bytes == 0) return "";
  const LaunchGroup& most = *std::ranges::max_element(
      overview.operators, {}, [](const LaunchGroup& one) { return one.cost.l2_bytes + one.cost.dram_bytes(); });
  const Bytes dram = overview.total.dram_bytes();
  return fmt::format(" {} moves most: {} of the bytes at L2{}.", shorten(most.name, 60),
                     share_label(most.cost.l2_bytes, overview.total.l2_bytes),
                     dram > 0 ? fmt::format(" and {} at DRAM", share_label(most.cost.dram_bytes(), dram)) : "");
}

}  // namespace

std::string headline_of(const Overview& overview) {
  return fmt::format("{} of {} take {}", counted(overview.total.launches, "launch"),
                     counted(overview.kernels.size(), "kernel"), format_seconds(overview.total.seconds));
}

std::string totals_paragraph(const Overview& overview) {
  constexpr std::size_t kMostLimits = 3;
  const Cost& total = overview.total;
  std::vector<std::string> limits;
  for (const LaunchGroup& limit : overview.limits) {
    const double share = overview.share_of_time(limit.cost.seconds);
    if (limits.size() < kMostLimits && (limits.empty() || share >= 0.05))
      limits.push_back(fmt::format("{} {}", limit.name, percent_label(share)));
  }
  return fmt::format("They move {} at L2, read {} from DRAM and write {}.{} Limits, by share of the time: {}.",
                     format_bytes(total.l2_bytes), format_bytes(total.dram_read_bytes),
                     format_bytes(total.dram_write_bytes), heaviest_operator(overview), join(limits, ", "));
}

std::string name_within(const std::string& name, std::size_t width, const Overview& overview) {
  constexpr std::size_t kRivalsOfAKind = 100;
  std::vector<std::string> others;
  const auto add = [&](const auto& groups, auto field) {
    for (std::size_t place = 0; place < std::min(groups.size(), kRivalsOfAKind); ++place)
      others.push_back(groups[place].*field);
  };
  add(overview.kernels, &KernelGroup::short_name);
  add(overview.operators, &LaunchGroup::name);
  add(overview.ranges, &LaunchGroup::name);
  return abbreviation(name, width, others);
}

std::vector<std::string> cost_cells(const Cost& cost, const Overview& overview) {
  return {format_count(cost.launches), format_seconds(cost.seconds),
          percent_label(overview.share_of_time(cost.seconds)), format_bytes(cost.l2_bytes),
          format_bytes(cost.dram_bytes())};
}

std::string label_of(const CostlyLine& line) { return std::string(trim(line.location + " " + line.access)); }

std::string why_it_wastes(const CostlyLine& line) {
  const Counters& counters = line.counters;
  if (counters.requests() == 0 && counters.shared_requests() > 0) {
    return fmt::format("{:.3g} passes",
                       static_cast<double>(counters.shared_passes()) / static_cast<double>(counters.shared_requests()));
  }
  const double used = figure("efficiency", counters).value_or(100);
  return used < 99.5 ? fmt::format("{:.0f}% used", used) : "over-fetch";
}

std::vector<CostlyLine> notable_lines(const Overview& overview, std::size_t most) {
  constexpr Bytes kOneIn = 200;
  std::vector<CostlyLine> lines;
  for (const CostlyLine& line : overview.lines) {
    if (lines.size() < most && wasted_bytes(line.counters) >= overview.total.l2_bytes / kOneIn) lines.push_back(line);
  }
  return lines;
}

std::string array_of(const Flow& flow) {
  const auto has_only_a_place = [](const std::string& name) {
    return name.starts_with("0x") || (name.starts_with("arg") && name.find_first_of("0123456789") == 3);
  };
  return flow.arrays.size() == 1 && !has_only_a_place(flow.arrays[0]) ? shorten(flow.arrays[0], 16) : "";
}

std::string flows_sentence(const Overview& overview) {
  return fmt::format("Of what earlier launches wrote, later ones find {} in L2 and read {} back from DRAM.",
                     format_bytes(overview.found_in_l2), format_bytes(overview.read_back));
}

std::string saving_label(const Change& change, const Overview& overview) {
  return fmt::format("saves {} {} ({}), {}", change.is_bound ? "at most" : "about", format_seconds(change.seconds),
                     percent_label(overview.share_of_time(change.seconds)), change.is_bound ? "a bound" : "simulated");
}

std::vector<Change> best_changes(const Overview& overview, std::size_t most) {
  const std::vector<Change>& all = overview.changes;
  std::vector<Change> best(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(std::min(most, all.size())));
  const auto simulated = std::ranges::find(all, false, &Change::is_bound);
  if (most > 1 && simulated != all.end() && std::ranges::all_of(best, &Change::is_bound)) best.back() = *simulated;
  return best;
}

std::string why_no_change(const Overview& overview) {
  return overview.has_tried_fixes ? "No fusion, and no fix that was tried on the slowest kernels, saves much."
                                  : "No fusion saves much, and no fix was tried.";
}

}  // namespace warpline
