#include "sim/html_report/kernel_charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/html/chart.h"
#include "sim/html_report/terms.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

std::string traffic_chart(const Activity& activity, const Config& config) {
  if (activity.slices().empty()) return "";
  const double seconds = activity.slice_cycles() / (config.gpu.clock_mhz * 1e6);
  html::LineChart chart = {
      .title = "Traffic served over time, in GB/s",
      .x_label = "time since the first block started",
      .series = {{"L1"}, {"L2"}, {"DRAM"}},
      .format_x = [](double at) { return at > 0 ? format_seconds(at) : "0"; },
      .format_y =
          [](double rate) { return rate < 10 ? fmt::format("{:.3g}", rate) : format_count(std::llround(rate)); }};
  for (std::size_t link = 0; link < chart.series.size(); ++link) {
    std::vector<html::ChartPoint>& points = chart.series[link].points;
    for (const Activity::Slice& slice : activity.slices()) {
      points.push_back(
          {seconds * static_cast<double>(points.size()), static_cast<double>(slice[link]) / seconds / 1e9});
    }
  }
  return "<div>" + html::render(chart) + define_terms({"Traffic"}) + "</div>";
}

std::string bank_chart(const std::vector<std::uint64_t>& sectors) {
  if (std::ranges::all_of(sectors, [](std::uint64_t count) { return count == 0; })) return "";
  std::vector<html::Bar> bars;
  for (const std::uint64_t count : sectors) {
    const auto bytes = static_cast<double>(count * kSectorBytes);
    bars.push_back({bytes, std::to_string(bars.size()), fmt::format("bank {}: {}", bars.size(), format_bytes(bytes))});
  }
  html::BarChart chart = {"Load on each L2 bank", "bank", bars, format_bytes};
  while (std::ranges::max(sectors) * kSectorBytes >= chart.y_unit * kKiB) chart.y_unit *= kKiB;
  return "<div>" + html::render(chart) + define_terms({"L2 bank"}) + "</div>";
}

std::string latency_chart(const std::vector<std::uint64_t>& bins) {
  std::vector<html::Bar> bars;
  const std::size_t first = std::ranges::find_if(bins, [](std::uint64_t loads) { return loads > 0; }) - bins.begin();
  if (first == bins.size()) return "";
  const auto start = [](std::size_t bin) { return format_count(std::llround(Activity::latency_bin_start(bin))); };
  // From below an L1 hit, and with an empty bin to end on.
  for (std::size_t bin = std::min<std::size_t>(first, 8); bin <= bins.size(); ++bin) {
    const std::uint64_t loads = bin < bins.size() ? bins[bin] : 0;
    bars.push_back({static_cast<double>(loads), start(bin),
                    fmt::format("{} to {} cycles: {}", start(bin), start(bin + 1), counted(loads, "request"))});
  }
  const auto as_count = [](double loads) { return format_count(std::llround(loads)); };
  return "<div>" + html::render(html::BarChart{"Load requests by latency", "latency, in cycles", bars, as_count}) +
         define_terms({"Latency"}) + "</div>";
}

}  // namespace

std::string activity_charts(const ExplainedKernel& kernel, const Config& config) {
  return "<div class=\"panels\">" + traffic_chart(kernel.activity, config) + bank_chart(kernel.result.bank_sectors) +
         latency_chart(kernel.activity.latency_bins()) + "</div>\n";
}

}  // namespace warpline
