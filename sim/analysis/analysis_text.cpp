// The text of analysis_report.h.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/analysis/analysis_report.h"
#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/report/labelled_table.h"
#include "sim/report/source_accesses.h"
#include "sim/report/words.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

double percent_of(std::uint64_t part, std::uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

std::string classes_table(const KernelAnalysis& analysis) {
  constexpr std::array kRows = {std::pair(MissClass::FirstTouch, "first touch"),
                                std::pair(MissClass::Capacity, "capacity"),
                                std::pair(MissClass::Conflict, "conflict"),
                                std::pair(MissClass::Sector, "sector of a present line"),
                                std::pair(MissClass::Elsewhere, "only in another SM or L2 half"),
                                std::pair(MissClass::Invalidated, "invalidated by a write"),
                                std::pair(MissClass::Bypassed, "bypassed the cache")};
  TextTable table("l" + std::string(2 * analysis.levels.size(), 'r'));
  std::vector<std::string> heading = {"Why reads miss"};
  for (const LevelAnalysis& level : analysis.levels)
    heading.insert(heading.end(), {level_label(level.name) + " sectors", "share"});
  table.add_row(heading);
  for (const auto& [kind, label] : kRows) {
    std::vector<std::string> row = {label};
    bool is_shown = kind != MissClass::Bypassed && kind != MissClass::Invalidated;
    for (const LevelAnalysis& level : analysis.levels) {
      const std::uint64_t misses = level.misses[kind];
      is_shown |= misses > 0;
      row.insert(row.end(), {format_count(misses), fmt::format("{:.1f}%", percent_of(misses, level.misses.total()))});
    }
    if (is_shown) table.add_row(row);
  }
  return "\n" + table.render();
}

std::string chief_cause(const LevelAnalysis& level, const SourceAccess& access) {
  MissCounts counts;
  for (const std::uint32_t site : access.sites) counts += level.misses_of(site);
  if (counts.total() == 0) return "-";
  const auto most = std::ranges::max_element(counts.sectors);
  return fmt::format("{:.0f}% {}", percent_of(*most, counts.total()),
                     name_of(static_cast<MissClass>(most - counts.sectors.begin())));
}

std::string causes_table(const KernelAnalysis& analysis, const KernelResult& kernel, std::size_t top) {
  std::vector<std::vector<std::string>> rows = {{"Chief cause"}};
  for (const LevelAnalysis& level : analysis.levels) rows.front().push_back("in " + level_label(level.name));
  std::size_t missing = 0;
  for (const SourceAccess& access : source_accesses(kernel)) {
    std::vector<std::string> row(1);
    for (const LevelAnalysis& level : analysis.levels) row.push_back(chief_cause(level, access));
    if (std::ranges::count(row, "-") == std::ssize(analysis.levels) || ++missing > top) continue;
    row.front() = location_of(access.costliest->site) + " " + distinct_label(*access.costliest, kernel);
    rows.push_back(std::move(row));
  }
  return missing > 1 && top > 0 ? "\n" + labelled_table("l" + std::string(analysis.levels.size(), 'r'), rows) : "";
}

std::string working_sets_table(const KernelAnalysis& analysis, std::size_t top) {
  TextTable table("lrrrrr");
  table.add_row({"Working sets", "size", "touched", "written", "in L2 at end", "held twice"});
  const auto add = [&](const ArrayFootprint& array) {
    table.add_row({array.name, array.size > 0 ? format_bytes(array.size) : "-", format_bytes(array.working_set),
                   format_bytes(array.written), format_bytes(array.in_l2), format_bytes(array.in_l2_twice)});
  };
  const std::size_t count = analysis.arrays.size();
  ArrayFootprint all = {.count = 0};
  for (std::size_t row = 0; row < count; ++row) {
    const ArrayFootprint& array = analysis.arrays[row];
    if (row < top) add(array);
    all.count += array.count;
    all.size += array.size;
    all.working_set += array.working_set;
    all.written += array.written;
    all.in_l2 += array.in_l2;
    all.in_l2_twice += array.in_l2_twice;
  }
  all.name = count > top ? fmt::format("all {} (--top)", all.count) : "all";
  if (count != 1 || top == 0) add(all);
  return "\n" + table.render();
}

// The simulated size, the knee, and each doubling around them.
std::set<Bytes> sizes_to_show(const MissCurve& curve) {
  constexpr Bytes kShownBelow = 8;
  const Bytes knee = curve.knee.value_or(curve.simulated.size);
  std::set<Bytes> sizes = {curve.simulated.size, knee};
  if (!curve.knee) return sizes;
  const Bytes from = std::min(knee, curve.simulated.size) / kShownBelow;
  const Bytes to = std::max(knee, curve.simulated.size) * 2;
  const CurvePoint* previous = nullptr;
  for (const CurvePoint& point : curve.points) {
    if (!std::has_single_bit(point.size) || point.size < from || point.size > to) continue;
    const bool repeats = previous != nullptr && point.size > knee && point.fetched == previous->fetched;
    if (!repeats) sizes.insert(point.size);
    previous = &point;
  }
  return sizes;
}

std::string curve_table(const MissCurve& curve, const std::string& level, const std::string& fetched_label) {
  constexpr double kBarWidth = 20;
  if (curve.points.empty()) return fmt::format("\n  {} has no miss curve: it is off, or nothing reads it.\n", level);
  const std::set<Bytes> sizes = sizes_to_show(curve);
  const std::uint64_t most = curve.at(*sizes.begin()).fetched;
  TextTable table("rrrll");
  table.add_row({fmt::format("{} size", level), "misses", fetched_label});
  for (const Bytes size : sizes) {
    const CurvePoint& point = curve.at(size);
    std::vector<std::string> remarks;
    if (size == curve.knee) remarks.emplace_back("knee");
    if (size == curve.simulated.size) remarks.emplace_back("simulated");
    table.add_row(
        {format_bytes(size), fmt::format("{:.1f}%", percent_of(point.misses, curve.reads)), sector_bytes(point.fetched),
         std::string(std::lround(kBarWidth * percent_of(point.fetched, most) / 100), '#'), join(remarks, ", ")});
  }
  const std::string flat = fmt::format("No size from {} to {} changes the traffic much. ",
                                       format_bytes(curve.points.front().size), format_bytes(curve.points.back().size));
  return "\n" + table.render() +
         wrap(fmt::format("{}The curve is of an ideal LRU cache; the simulated one missed {:.1f}% and read {}.",
                          curve.knee ? "" : flat, percent_of(curve.simulated.misses, curve.reads),
                          sector_bytes(curve.simulated.fetched)),
              "  ");
}

}  // namespace

std::function<std::string(std::size_t)> analysis_text(const Analyzer& analyzer, const RunResult& result,
                                                      std::size_t top) {
  if (!analyzer.choice().any()) return {};
  return [&analyzer, &result, top](std::size_t launch) {
    const AnalysisChoice& choice = analyzer.choice();
    const KernelAnalysis& analysis = analyzer.kernels().at(launch);
    std::string text;
    if (choice.miss_classes)
      text += classes_table(analysis) + causes_table(analysis, with_rows(result.kernels[launch]), top);
    if (choice.working_sets) text += working_sets_table(analysis, top);
    if (choice.miss_curves) {
      const std::vector<std::string> names = level_names(result.kernels[launch]);
      for (std::size_t place = 0; place + 1 < names.size(); ++place) {
        const LevelAnalysis& level = *std::ranges::find(analysis.levels, names[place], &LevelAnalysis::name);
        text += curve_table(level.curve, level_label(level.name), "from " + level_label(names[place + 1]));
        if (level.name == "l2" && result.kernels[launch].total.fabric_read_hits > 0)
          text += "  A miss that the other half of L2 serves reads nothing from beyond L2.\n";
      }
    }
    return text;
  };
}

}  // namespace warpline
