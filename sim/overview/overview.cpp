#include "sim/overview/overview.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "sim/base/text.h"
#include "sim/model/occupancy.h"
#include "sim/overview/flows.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"
#include "sim/run/packed_rows.h"
#include "sim/stream/kernel_names.h"

namespace warpline {
namespace {

constexpr std::string_view kBackwardPrefix = "autograd::engine::evaluate_function: ";

bool is_operator(const std::string& range) { return range.starts_with("aten::") || range.starts_with(kBackwardPrefix); }

template <typename Group>
void sort_slowest_first(std::vector<Group>& groups) {
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return group.cost.seconds; });
}

// `names_of` gives the groups that a launch is in.
template <typename Names>
std::vector<LaunchGroup> group_launches(const RunResult& result, Names names_of) {
  std::map<std::string, Cost> costs;
  for (const KernelResult& launch : result.kernels) {
    for (const std::string& name : names_of(launch)) costs[name].add(launch);
  }
  std::vector<LaunchGroup> groups;
  groups.reserve(costs.size());
  for (const auto& [name, cost] : costs) groups.push_back({name, cost});
  sort_slowest_first(groups);
  return groups;
}

void group_kernels(const RunResult& result, Overview& overview) {
  std::vector<KernelGroup>& kernels = overview.kernels;
  std::map<std::string_view, std::size_t> places;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < result.kernels.size(); ++index) {
    const KernelResult& launch = result.kernels[index];
    const auto [place, is_new] = places.try_emplace(launch.launch.name, kernels.size());
    if (is_new) kernels.push_back({.name = names.emplace_back(launch.launch.name), .slowest = index});
    KernelGroup& kernel = kernels[place->second];
    kernel.cost.add(launch);
    kernel.launch_seconds += launch_seconds(launch.launch, result.config);
    if (launch.seconds > result.kernels[kernel.slowest].seconds) kernel.slowest = index;
    const std::string called = operator_of(launch.launch);
    if (!called.empty() && std::ranges::count(kernel.operators, called) == 0) kernel.operators.push_back(called);
  }
  names = short_names(names);
  for (std::size_t place = 0; place < kernels.size(); ++place) kernels[place].short_name = names[place];
  sort_slowest_first(kernels);
  for (std::size_t place = 0; place < kernels.size(); ++place) places.at(kernels[place].name) = place;
  for (const KernelResult& launch : result.kernels) overview.kernel_of.push_back(places.at(launch.launch.name));
}

std::string access_label(const SiteResult& result) {
  const Site& site = result.site;
  if (site.line != 0) return site_label(site);
  std::string kind(name_of(site.kind));
  std::ranges::replace(kind, '_', ' ');
  if (site.space != Space::Global) return fmt::format("{} {}", name_of(site.space), kind);
  // An address says nothing, and differs from launch to launch.
  const bool is_named = result.arrays.size() == 1 && !result.arrays[0].starts_with("0x");
  return is_named ? kind + " " + result.arrays[0] : "global " + kind;
}

std::vector<CostlyLine> worst_lines(const RunResult& result, const Overview& overview) {
  constexpr std::size_t kMostLines = 100;
  std::map<std::tuple<std::size_t, std::string, std::string, Space>, Counters> sums;
  for (std::size_t launch = 0; launch < result.kernels.size(); ++launch) {
    const std::vector<SiteResult> sites = with_rows(result.kernels[launch]).sites;
    for (const SiteResult& site : sites) {
      const std::string location = site.site.line != 0 ? location_of(site.site) : "";
      sums[{overview.kernel_of[launch], location, access_label(site), site.site.space}] += site.counters;
    }
  }
  std::vector<CostlyLine> lines;
  for (const auto& [key, counters] : sums) {
    if (wasted_bytes(counters) > 0) lines.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), counters});
  }
  std::ranges::stable_sort(lines, std::greater(), [](const CostlyLine& line) { return wasted_bytes(line.counters); });
  lines.resize(std::min(lines.size(), kMostLines));
  return lines;
}

}  // namespace

void Cost::add(const KernelResult& launch) {
  const Counters& total = launch.total;
  *this += {1, launch.seconds, total.l2_sectors() * kSectorBytes, total.dram_read_sectors * kSectorBytes,
            total.dram_write_sectors * kSectorBytes};
}

Cost& Cost::operator+=(const Cost& more) {
  launches += more.launches;
  seconds += more.seconds;
  l2_bytes += more.l2_bytes;
  dram_read_bytes += more.dram_read_bytes;
  dram_write_bytes += more.dram_write_bytes;
  return *this;
}

void Overview::add(Change change) {
  constexpr double kLeastShare = 0.005;
  if (share_of_time(change.seconds) < kLeastShare) return;
  const auto place = std::ranges::upper_bound(changes, change.seconds, std::greater(), &Change::seconds);
  changes.insert(place, std::move(change));
}

std::string operator_of(const Launch& launch) {
  const auto range = std::ranges::find_if(launch.ranges, is_operator);
  if (range == launch.ranges.end()) return "";
  return range->substr(range->starts_with(kBackwardPrefix) ? kBackwardPrefix.size() : 0);
}

Overview overview_of(const RunResult& result) {
  Overview overview;
  for (const KernelResult& launch : result.kernels) overview.total.add(launch);
  group_kernels(result, overview);
  if (std::ranges::any_of(overview.kernels, [](const KernelGroup& kernel) { return !kernel.operators.empty(); })) {
    overview.operators = group_launches(result, [](const KernelResult& launch) {
      const std::string called = operator_of(launch.launch);
      return std::array{called.empty() ? "(no operator)" : called};
    });
  }
  overview.ranges = group_launches(result, [](const KernelResult& launch) {
    const std::vector<std::string>& ranges = launch.launch.ranges;
    return std::set(ranges.begin(), std::ranges::find_if(ranges, is_operator));
  });
  overview.limits = group_launches(result, [](const KernelResult& launch) { return std::array{brief_limit(launch)}; });
  overview.lines = worst_lines(result, overview);
  add_flows(result, overview);
  const auto reads_l2 = [](const KernelResult& launch) { return launch.total.l2_read_sectors > 0; };
  if (overview.total.dram_bytes() == 0 && !result.conditions.cold && std::ranges::any_of(result.kernels, reads_l2))
    overview.notes.emplace_back("The data stays in L2 once it is copied in or written; --cold reads it from DRAM.");
  return overview;
}

}  // namespace warpline
