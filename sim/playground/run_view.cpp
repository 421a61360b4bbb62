#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/base/text.h"
#include "sim/html_report/memory_chart.h"
#include "sim/html_report/overview_view.h"
#include "sim/playground/views.h"
#include "sim/report/findings.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline::playground {
namespace {

double ratio(std::uint64_t part, std::uint64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// What a mean request costs beside the least that it could.
const char* grade_of(const Instruction& instruction) {
  const Counters& counters = instruction.result.counters;
  const AccessType type = instruction.access.type;
  if (type == AccessType::Broadcast || type == AccessType::OneLane) return "good";
  if (type == AccessType::Contended) return "poor";
  const double share = counters.requests() > 0 ? ratio(counters.bytes_used(), counters.sectors() * kSectorBytes)
                                               : 1 - ratio(counters.shared_conflicts(), counters.shared_passes());
  return share >= 0.9 ? "good" : share >= 0.5 ? "fair" : "poor";
}

std::string mean_of(double count, const std::string& noun) {
  const std::string number = fmt::format("{:.3g}", std::round(10 * count) / 10);
  return number + (number == "1" ? " " + noun : counted(2, noun).substr(1));
}

std::string cost_of(const Instruction& instruction) {
  const Counters& counters = instruction.result.counters;
  if (counters.requests() == 0) return mean_of(ratio(counters.shared_passes(), counters.shared_requests()), "pass");
  const std::string sectors = mean_of(ratio(counters.sectors(), counters.requests()), "sector");
  if (instruction.access.type == AccessType::Broadcast) return sectors + ", broadcast";
  return fmt::format("{}, {:.0f}% used", sectors, figure("efficiency", counters).value_or(0));
}

// The copies that unrolling makes of an access stand once, as their costliest.
Json instructions_view(const ExplainedKernel& kernel) {
  Json all = Json::array();
  std::set<std::tuple<std::uint32_t, std::string, Kind>> marked;
  for (const Instruction& instruction : kernel.instructions) {
    const Site& site = instruction.site();
    all.push_back({{"label", shorten(site_label(site), 80)},
                   {"place", location_of(site)},
                   {"line", site.line},
                   {"array", shorten(site.array.empty() ? instruction.array.name : site.array, 16)},
                   {"access", instruction.access.name},
                   {"cost", cost_of(instruction)},
                   {"grade", grade_of(instruction)},
                   {"is_marked", marked.emplace(site.line, site.array, site.kind).second}});
  }
  for (const ExplainedCopy& copy : kernel.copies) {
    const Site& site = copy.result.site;
    all.push_back({{"label", shorten(site_label(site), 80)},
                   {"place", location_of(site)},
                   {"line", site.line},
                   {"array", shorten(site.array, 16)},
                   {"access", "a copy"},
                   {"cost", mean_of(ratio(copy.result.counters.sectors(), copy.result.counters.requests()), "sector")},
                   {"grade", "plain"},
                   {"is_marked", true}});
  }
  return all;
}

Json figures_view(const KernelResult& kernel) {
  const Counters& total = kernel.total;
  Json figures = Json::array();
  const auto add = [&](const char* name, const std::string& value, const char* meaning) {
    figures.push_back({{"name", name}, {"value", value}, {"meaning", meaning}});
  };
  const auto add_share = [&](const char* name, const char* figure_name, const char* meaning) {
    if (const std::optional<double> share = figure(figure_name, total))
      add(name, fmt::format("{:.0f}%", *share), meaning);
  };
  add("Time", format_seconds(kernel.seconds), "The whole kernel, launch included");
  add_share("Bytes used", "efficiency", "The share of the bytes moved at L1 that lanes asked for");
  add_share("L1 hits", "l1_read_hit_rate", "Loaded sectors that were found in L1");
  if (total.requests() > 0)
    add("DRAM", format_bytes(static_cast<double>(total.dram_sectors() * kSectorBytes)), "Bytes moved at main memory");
  if (total.shared_requests() > 0) {
    add("Mean passes", fmt::format("{:.1f}", ratio(total.shared_passes(), total.shared_requests())),
        "Turns of shared memory's banks for each request");
  }
  return figures;
}

Json kernel_view(const ExplainedKernel& kernel, const std::string& name, const Config& config) {
  const KernelResult& result = kernel.result;
  std::vector<std::string> findings;
  for (const Finding& finding : findings_of(result, config)) findings.push_back(finding.sentence);
  return {{"name", shorten(name, 60)},
          {"seconds", result.seconds},
          {"blocks", result.blocks},
          {"warps", result.launch.warps_per_block()},
          {"figures", figures_view(result)},
          {"summary", fmt::format("It takes {} ({} cycles), and is limited by {}. It has {} of {}, and an SM holds {} "
                                  "of them at once.",
                                  format_seconds(result.seconds), format_count(result.cycles), describe_limit(result),
                                  counted(result.launch.grid.count(), "block"),
                                  counted(result.launch.block.count(), "thread"), result.occupancy.blocks_per_sm)},
          {"findings", findings},
          {"notes", result.notes},
          {"instructions", instructions_view(kernel)}};
}

}  // namespace

Json run_view(const Explanation& explanation) {
  const std::optional<Overview>& overview = explanation.overview;
  Json kernels = Json::array();
  for (const ExplainedKernel& kernel : explanation.kernels) {
    const std::string& name =
        overview ? overview->kernels[overview->kernel_of[kernel.launch]].short_name : kernel.result.launch.name;
    kernels.push_back(kernel_view(kernel, name, explanation.config));
  }
  return {{"gpu", printable(config_label(explanation.config))},
          {"kernels", kernels},
          {"notes", explanation.notes},
          {"overview_html", overview ? overview_html(*overview, [](std::size_t) { return std::string(); }) : ""}};
}

Json traffic_view(const ExplainedKernel& kernel, double width) {
  return {{"picture_html", svg::live_picture(draw_memory(kernel.result, width), kMemoryChartDescription)}};
}

}  // namespace warpline::playground
