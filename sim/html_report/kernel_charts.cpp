#include "sim/html_report/kernel_charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/explain/words.h"
#include "sim/html/chart.h"
#include "sim/html/page.h"
#include "sim/html_report/svg.h"
#include "sim/html_report/terms.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

// A level of the memory chart, and the sectors on the link into it.
struct Station {
  std::string name;
  std::vector<std::string> facts;
  std::uint64_t read = 0;
  std::uint64_t written = 0;
};

std::vector<std::string> cache_facts(Bytes size, std::optional<double> reads, std::optional<double> writes) {
  std::vector<std::string> facts = {size > 0 ? format_bytes(static_cast<double>(size)) : "off"};
  if (reads) facts.push_back(fmt::format("reads hit {:.0f}%", *reads));
  if (writes) facts.push_back(fmt::format("writes hit {:.0f}%", *writes));
  return facts;
}

std::vector<Station> stations_of(const KernelResult& kernel) {
  const Counters& total = kernel.total;
  const std::uint64_t loaded = total.load_sectors + total.local_load_sectors;
  std::vector<Station> stations = {
      {"Warps",
       {format_count(total.requests()), "requests, using", format_bytes(static_cast<double>(total.bytes_used()))}},
      {"L1",
       cache_facts(kernel.occupancy.l1_size, figure("l1_read_hit_rate", total), figure("l1_write_hit_rate", total)),
       loaded, total.l1_sectors() - loaded},
      {"L2", cache_facts(kernel.l2_size, figure("l2_read_hit_rate", total), figure("l2_write_hit_rate", total)),
       total.l2_read_sectors, total.l2_write_sectors + total.l2_atomic_sectors}};
  stations.push_back({"DRAM", {}, total.dram_read_sectors, total.dram_write_sectors});
  return stations;
}

// An arrow between x and x + length, as thick as its share of the busiest link.
std::string link_arrow(double x, double y, double length, bool leftwards, double share) {
  const double half = 0.75 + 8 * share;
  const double tail = leftwards ? x + length : x;
  const double tip = leftwards ? x : x + length;
  const double neck = tip + (leftwards ? 14 : -14);
  return fmt::format(R"(<path class="{0}" d="M{1} {2:.1f}H{3}v-5L{4} {5}L{3} {6:.1f}v-5H{1}z"/>)",
                     leftwards ? "used" : "L", tail, y - half, neck, tip, y, y + half + 5);
}

std::string station_shapes(double x, double y, double width, double height, const Station& station) {
  std::string shapes = svg::box(x, y, width, height, "unit");
  double baseline = y + height / 2 - 9 * static_cast<double>(station.facts.size()) + 5;
  shapes += svg::text(x + width / 2, baseline, "name", station.name);
  for (const std::string& fact : station.facts) shapes += svg::text(x + width / 2, baseline += 18, "middle", fact);
  return shapes;
}

struct Bar {
  double value = 0;
  std::string tick;
  std::string tip;
};

std::string bar_chart(const std::string& title, const std::string& x_label, const std::vector<Bar>& bars,
                      const html::Formatter& format) {
  constexpr double kLeft = 76;
  constexpr double kSpan = 434;
  constexpr double kBottom = 230;
  constexpr double kHeight = 218;
  const double most = std::max(std::ranges::max(bars, {}, &Bar::value).value, 1.0);
  const double step = kSpan / static_cast<double>(bars.size());
  svg::Drawing drawing = {540, 274, svg::text(kLeft + kSpan / 2, kBottom + 38, "middle", x_label)};
  for (const double share : {0.0, 0.5, 1.0}) {
    drawing.shapes += svg::box(kLeft, kBottom - share * kHeight, kSpan, 0.4, "quiet") +
                      svg::text(kLeft - 8, kBottom - share * kHeight + 4, "end", format(share * most));
  }
  const std::size_t between_ticks = divide_rounding_up(bars.size(), 10);
  for (std::size_t index = 0; index < bars.size(); ++index) {
    const double x = kLeft + step * static_cast<double>(index);
    const double height = kHeight * bars[index].value / most;
    drawing.shapes += svg::box(x, kBottom - height, 0.85 * step, height, "used", bars[index].tip);
    if (index % between_ticks == 0) drawing.shapes += svg::text(x, kBottom + 18, "middle", bars[index].tick);
  }
  return "<figure>" + html::element("figcaption", title) + svg::element(drawing, title) + "</figure>\n";
}

std::string traffic_chart(const Activity& activity, const Config& config) {
  if (activity.slices().empty()) return "";
  const double seconds = activity.slice_cycles() / (config.gpu.clock_mhz * 1e6);
  html::LineChart chart = {.title = "Traffic over time, in GB/s",
                           .x_label = "time since the first block started",
                           .series = {{"L1"}, {"L2"}, {"DRAM"}},
                           .format_x = [](double at) { return at > 0 ? format_seconds(at) : "0"; },
                           .format_y = [](double rate) { return format_count(std::llround(rate)); }};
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
  std::vector<Bar> bars;
  for (const std::uint64_t count : sectors) {
    const auto bytes = static_cast<double>(count * kSectorBytes);
    bars.push_back({bytes, std::to_string(bars.size()), fmt::format("bank {}: {}", bars.size(), format_bytes(bytes))});
  }
  return "<div>" + bar_chart("Load on each L2 bank", "bank", bars, format_bytes) + define_terms({"L2 bank"}) + "</div>";
}

std::string latency_chart(const std::vector<std::uint64_t>& bins) {
  std::vector<Bar> bars;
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
  return "<div>" + bar_chart("Load requests by latency", "cycles", bars, as_count) + define_terms({"Latency"}) +
         "</div>";
}

}  // namespace

std::string memory_chart(const KernelResult& kernel) {
  constexpr double kBox = 132;
  constexpr double kLink = 123;
  constexpr double kRow = 112;
  constexpr double kLower = kRow + 52;
  const Counters& total = kernel.total;
  const std::vector<Station> stations = stations_of(kernel);
  std::uint64_t busiest = 1;
  for (const Station& station : stations) busiest = std::max({busiest, station.read, station.written});
  const auto bytes = [](std::uint64_t sectors) { return format_bytes(static_cast<double>(sectors * kSectorBytes)); };
  svg::Drawing drawing = {900, kRow + 2};
  for (std::size_t index = 0; index < stations.size(); ++index) {
    const Station& station = stations[index];
    const double x = 1 + (kBox + kLink) * static_cast<double>(index);
    drawing.shapes += station_shapes(x, 1, kBox, kRow, station);
    if (index == 0) continue;
    const auto share = [&](std::uint64_t sectors) {
      return static_cast<double>(sectors) / static_cast<double>(busiest);
    };
    drawing.shapes += svg::text(x - kLink / 2, 17, "middle", bytes(station.read) + " read") +
                      link_arrow(x - kLink + 3, 38, kLink - 6, true, share(station.read)) +
                      link_arrow(x - kLink + 3, 74, kLink - 6, false, share(station.written)) +
                      svg::text(x - kLink / 2, 104, "middle", bytes(station.written) + " written");
  }
  const auto hang_below = [&](double x, const Station& station, const std::string& first, const std::string& second) {
    drawing.shapes += svg::box(x + kBox / 2 - 1, kRow + 1, 2, kLower - kRow - 1, "quiet") +
                      svg::text(x + kBox / 2 + 8, kRow + 22, "", first) +
                      svg::text(x + kBox / 2 + 8, kRow + 40, "", second) + station_shapes(x, kLower, kBox, 56, station);
    drawing.height = kLower + 58;
  };
  if (total.shared_requests() > 0) {
    hang_below(1, {"Shared", {counted(total.shared_conflicts(), "conflict")}},
               counted(total.shared_requests(), "request"), counted(total.shared_passes(), "pass"));
  }
  if (total.fabric_read_sectors + total.fabric_write_sectors > 0) {
    Station far = {"Far partition"};
    if (total.fabric_read_sectors > 0) {
      far.facts = {fmt::format("reads hit {:.0f}%", 100.0 * total.fabric_read_hits / total.fabric_read_sectors)};
    }
    hang_below(1 + 2 * (kBox + kLink), far, bytes(total.fabric_read_sectors) + " read",
               bytes(total.fabric_write_sectors) + " written");
  }
  return svg::element(drawing, "Bytes and hit rates at each level of memory") +
         define_terms({"Warp", "Request", "L1", "L2", "Partition", "DRAM", "Hit", "Sector"}) +
         (total.shared_requests() > 0 ? define_terms({"Shared memory", "Pass", "Conflict"}) : "");
}

std::string activity_charts(const ExplainedKernel& kernel, const Config& config) {
  return "<div class=\"panels\">" + traffic_chart(kernel.activity, config) + bank_chart(kernel.result.bank_sectors) +
         latency_chart(kernel.activity.latency_bins()) + "</div>\n";
}

}  // namespace warpline
