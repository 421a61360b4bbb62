#include "sim/html_report/cache_picture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/base/text.h"
#include "sim/explain/journey.h"
#include "sim/model/sectors.h"

namespace warpline {

const std::string_view kCacheStyle = R"(
.picture .hit { fill: var(--series2); } .picture .fetched { fill: var(--series1); }
.picture .written { fill: var(--series3); } .picture .kept { fill: var(--series0); fill-opacity: .4; }
.picture .gone { fill: none; stroke: var(--muted); stroke-dasharray: 4 3; }
.picture .gap { fill: var(--page); } .picture .strong { font-weight: 600; }
)";

namespace {

constexpr double kTileGap = 12;
constexpr double kTileHeight = 62;
constexpr double kSectorHeight = 18;

std::string watched_line_label(Address line, const KernelResult& kernel) {
  if (line >= kLocalBase) return "local memory";
  for (const ArrayResult& array : kernel.arrays) {
    // An array need not start where a line does.
    if (array.space == Space::Global && line + kLargestLine > array.base && line < array.base + array.size &&
        (line >= array.base || line + kLargestLine <= array.base + array.size))
      return fmt::format("{}{:+}", shorten(array.name, 9), static_cast<std::int64_t>(line - array.base));
  }
  return fmt::format("{:#x}", line);
}

std::string fate_label(const WatchedLine& line) {
  switch (line.fate) {
    case LineFate::Hit:
      return "hit";
    case LineFate::Fetched:
      return line.served_by == Level::L1 ? "missed" : fmt::format("from {}", describe(line.served_by));
    case LineFate::Written:
      return "written";
    case LineFate::Left:
      return "left";
    case LineFate::Kept:
      break;
  }
  return "";
}

const char* sector_class(const WatchedLine& line, unsigned sector) {
  const auto has = [sector](SectorMask mask) { return ((mask >> sector) & 1U) != 0; };
  if (!has(line.wanted)) return has(line.valid) ? "kept" : "idle";
  return line.fate == LineFate::Written ? "written" : has(line.missing) ? "fetched" : "hit";
}

std::string tile_shapes(const WatchedLine& line, const std::string& label, unsigned sectors, double x, double y,
                        double width) {
  const double cell = width / sectors;
  std::string shapes = svg::text(x, y + 12, line.wanted != 0 ? "" : "quiet", label);
  for (unsigned sector = 0; sector < sectors && line.fate != LineFate::Left; ++sector) {
    shapes += svg::box(x + cell * sector, y + 17, cell, kSectorHeight, sector_class(line, sector));
    if (sector > 0) shapes += svg::box(x + cell * sector - 1, y + 17, 2, kSectorHeight, "gap");
  }
  return shapes + svg::box(x, y + 17, width, kSectorHeight, line.is_held ? "frame" : "gone") +
         svg::text(x, y + 50, "strong", fate_label(line));
}

}  // namespace

svg::Drawing draw_cache(const Step& step, const KernelResult& kernel, const Config& config, double width) {
  double least_width = 92;
  for (const WatchedLine& line : step.lines)
    least_width = std::max(least_width, svg::text_width(watched_line_label(line.address, kernel)));
  const auto across = static_cast<std::size_t>(std::max(1.0, (width - 2 + kTileGap) / (least_width + kTileGap)));
  const double pitch = std::floor((width - 2 + kTileGap) / static_cast<double>(across));
  svg::Drawing drawing = {width, 0};
  for (const WatchedLine& line : step.lines) {
    const std::size_t row = line.place / across;
    const double y = kTileHeight * static_cast<double>(row);
    drawing.shapes += tile_shapes(line, watched_line_label(line.address, kernel), config.l1.line_size / kSectorBytes,
                                  1 + pitch * static_cast<double>(line.place % across), y, pitch - kTileGap);
    drawing.height = std::max(drawing.height, y + kTileHeight - 6);
  }
  svg::add_legend(drawing, 1,
                  {{"hit", "hit"},
                   {"fetched", "missed"},
                   {"written", "written"},
                   {"kept", "held from before"},
                   {"unit", "empty sector"},
                   {"gone", "not in L1"}});
  return drawing;
}

}  // namespace warpline
