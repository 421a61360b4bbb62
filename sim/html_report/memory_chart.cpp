#include "sim/html_report/memory_chart.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/html_report/svg.h"
#include "sim/html_report/terms.h"
#include "sim/report/level_figures.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr double kFactHeight = 18;

struct Unit {
  std::string name;
  std::vector<std::string> facts;

  double height() const { return 36 + kFactHeight * static_cast<double>(facts.size()); }
};

// A level, the sectors on the link into it, and what hangs at its side.
struct Station {
  Unit unit;
  std::uint64_t read = 0;
  std::uint64_t written = 0;
  std::optional<Unit> side;
};

Unit cache_unit(const std::string& name, Bytes size, std::optional<double> reads, std::optional<double> writes) {
  Unit unit = {name, {size > 0 ? format_bytes(size) : "off"}};
  if (reads) unit.facts.push_back(fmt::format("reads hit {:.0f}%", *reads));
  if (writes) unit.facts.push_back(fmt::format("writes hit {:.0f}%", *writes));
  return unit;
}

std::vector<Station> stations_of(const KernelResult& kernel) {
  const Counters& total = kernel.total;
  Station warps = {{"Warps", {format_count(total.requests()), "requests, using", format_bytes(total.bytes_used())}}};
  if (total.shared_requests() > 0) {
    warps.side = {"Shared",
                  {counted(total.shared_requests(), "request"), counted(total.shared_passes(), "pass"),
                   counted(total.shared_conflicts(), "conflict")}};
  }
  const std::uint64_t loaded = total.load_sectors + total.local_load_sectors;
  const Station l1 = {
      cache_unit("L1", kernel.occupancy.l1_size, figure("l1_read_hit_rate", total), figure("l1_write_hit_rate", total)),
      loaded, total.l1_sectors() - loaded};
  Station l2 = {cache_unit("L2", kernel.l2_size, figure("l2_read_hit_rate", total), figure("l2_write_hit_rate", total)),
                total.l2_read_sectors, total.l2_write_sectors + total.l2_atomic_sectors};
  if (kernel.dirty_sectors > 0) l2.unit.facts.push_back(sector_bytes(kernel.dirty_sectors) + " still dirty");
  if (total.fabric_read_sectors + total.fabric_write_sectors > 0) {
    Unit far = {
        "Far partition",
        {sector_bytes(total.fabric_read_sectors) + " read", sector_bytes(total.fabric_write_sectors) + " written"}};
    if (const auto rate = hit_rate_of(total.fabric_read_hits, total.fabric_read_sectors))
      far.facts.push_back(fmt::format("reads hit {:.0f}%", *rate));
    l2.side = far;
  }
  std::vector<Station> stations = {warps, l1};
  const auto add_levels = [&](bool before_l2) {
    for (const LevelResult& level : kernel.levels) {
      if (level.is_before_l2 != before_l2) continue;
      const LevelCounters& counts = total.levels[level.index];
      Unit unit =
          cache_unit(shorten(level_label(level.name), 12), level.size, read_hit_rate(counts), write_hit_rate(counts));
      if (level.count > 1) unit.facts.front().insert(0, fmt::format("{} x ", level.count));
      stations.push_back({unit, counts.read_sectors, written_sectors(counts)});
    }
  };
  add_levels(true);
  stations.push_back(l2);
  add_levels(false);
  stations.push_back({{"DRAM"}, total.dram_read_sectors, total.dram_write_sectors});
  return stations;
}

std::string unit_shapes(double x, double y, double width, double height, const Unit& unit) {
  std::string shapes = svg::box(x, y, width, height, "unit");
  double baseline = y + (height - unit.height()) / 2 + 24;
  shapes += svg::text(x + width / 2, baseline, "name", unit.name);
  for (const std::string& fact : unit.facts)
    shapes += svg::text(x + width / 2, baseline += kFactHeight, "middle", fact);
  return shapes;
}

// An arrow from a point, turned clockwise from pointing right. It is as thick as its share of the busiest link.
std::string link_arrow(double x, double y, int degrees, double length, double share, const char* css_class) {
  const double half = 0.75 + 8 * share;
  return fmt::format(
      R"svg(<path class="{0}" transform="translate({1} {2}) rotate({3})" d="M0 {4:.1f}H{5}v-5L{6} 0L{5} {7:.1f}v-5H0z"/>)svg",
      css_class, x, y, degrees, -half, length - 14, length, half + 5);
}

svg::Drawing draw_across(const std::vector<Station>& stations, double busiest) {
  constexpr double kBox = 136;
  constexpr double kLink = 118;
  constexpr double kRow = 112;
  constexpr double kLower = kRow + 20;
  svg::Drawing drawing = {svg::kWide, kRow + 2};
  double x = 1;
  for (const Station& station : stations) {
    drawing.shapes += unit_shapes(x, 1, kBox, kRow, station.unit);
    if (&station != stations.data()) {
      drawing.shapes += svg::text(x - kLink / 2, 17, "middle", sector_bytes(station.read) + " read") +
                        link_arrow(x - 3, 38, 180, kLink - 6, station.read / busiest, "used") +
                        link_arrow(x - kLink + 3, 74, 0, kLink - 6, station.written / busiest, "l1") +
                        svg::text(x - kLink / 2, 104, "middle", sector_bytes(station.written) + " written");
    }
    if (station.side) {
      drawing.shapes += svg::box(x + kBox / 2 - 1, kRow + 1, 2, kLower - kRow - 1, "quiet") +
                        unit_shapes(x, kLower, kBox + 60, station.side->height(), *station.side);
      drawing.height = std::max(drawing.height, kLower + station.side->height() + 2);
    }
    x += kBox + kLink;
  }
  return drawing;
}

svg::Drawing draw_down(const std::vector<Station>& stations, double busiest, double width) {
  constexpr double kBox = 148;
  constexpr double kLink = 56;
  constexpr double kSide = kBox + 16;
  svg::Drawing drawing = {width, 1};
  double& y = drawing.height;
  for (const Station& station : stations) {
    if (&station != stations.data()) {
      drawing.shapes += link_arrow(15, y + kLink - 3, 270, kLink - 6, station.read / busiest, "used") +
                        svg::text(28, y + kLink / 2 + 6, "", sector_bytes(station.read) + " read") +
                        link_arrow(138, y + 3, 90, kLink - 6, station.written / busiest, "l1") +
                        svg::text(154, y + kLink / 2 + 6, "", sector_bytes(station.written) + " written");
      y += kLink;
    }
    const double height = std::max(station.unit.height(), station.side ? station.side->height() : 0);
    drawing.shapes += unit_shapes(1, y, kBox, height, station.unit);
    if (station.side) {
      drawing.shapes += svg::box(kBox + 1, y + height / 2 - 1, kSide - kBox - 1, 2, "quiet") +
                        unit_shapes(kSide, y, width - kSide - 1, height, *station.side);
    }
    y += height;
  }
  y += 2;
  return drawing;
}

}  // namespace

svg::Drawing draw_memory(const KernelResult& kernel, double width) {
  const std::vector<Station> stations = stations_of(kernel);
  double busiest = 1;
  for (const Station& station : stations)
    busiest = std::max(busiest, static_cast<double>(std::max(station.read, station.written)));
  // Added levels do not fit in a row.
  if (width >= svg::kWide && kernel.levels.empty()) return draw_across(stations, busiest);
  return draw_down(stations, busiest, std::min(width, svg::kNarrow));
}

std::string memory_chart(const KernelResult& kernel) {
  return svg::picture([&](double width) { return draw_memory(kernel, width); }, kMemoryChartDescription) +
         define_terms({"Warp", "Request", "L1", "L2", "Partition", "DRAM", "Hit", "Dirty", "Sector"}) +
         (kernel.total.shared_requests() > 0 ? define_terms({"Shared memory", "Pass", "Conflict"}) : "");
}

}  // namespace warpline
