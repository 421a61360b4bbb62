#include "sim/html_report/request_pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/base/text.h"
#include "sim/explain/lane_map.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

// The part of a picture to the right of its rows' labels.
struct Plot {
  double left = 0;
  double width = 0;
};

Plot plot_beside(double widest_label, double picture_width) {
  const double left = std::max(widest_label + 10, picture_width >= svg::kWide ? 124.0 : 0.0);
  return {left, picture_width - left - 6};
}

// Lanes' numbers are in a fixed-width font.
double lane_label_width(const std::string& label) { return 7.3 * static_cast<double>(label.size()) + 1; }

// Where a page can point at lanes: a rectangle that lists them, and is not seen until then.
std::string spot(double x, double y, double width, double height, LaneMask lanes) {
  std::vector<std::string> numbers;
  for_each_lane(lanes, [&](unsigned lane) { numbers.push_back(std::to_string(lane)); });
  return fmt::format(R"(<rect x="{:.4g}" y="{:.4g}" width="{:.4g}" height="{:.4g}" class="spot" data-lanes="{}"/>)", x,
                     y, width, height, join(numbers, " "));
}

std::string line_spots(const MappedLine& line, const Plot& plot, Bytes line_size, Bytes width, double y,
                       double height) {
  const double scale = plot.width / static_cast<double>(line_size);
  std::string spots;
  for (const LanesAt& lanes : line.lanes) {
    spots += spot(plot.left + scale * static_cast<double>(lanes.offset), y,
                  scale * static_cast<double>(std::min(width, line_size - lanes.offset)), height, lanes.lanes);
  }
  return spots;
}

std::string pass_spots(const std::vector<LaneMask>& lanes_of_bank, const Plot& plot, double y, double height) {
  const double cell = plot.width / static_cast<double>(lanes_of_bank.size());
  std::string spots;
  for (std::size_t bank = 0; bank < lanes_of_bank.size(); ++bank) {
    if (lanes_of_bank[bank] != 0)
      spots += spot(plot.left + cell * static_cast<double>(bank), y, cell, height, lanes_of_bank[bank]);
  }
  return spots;
}

std::string line_shapes(const MappedLine& line, const Plot& plot, Bytes line_size, Bytes width, double y,
                        double height) {
  const double scale = plot.width / static_cast<double>(line_size);
  const auto span = [&](Bytes from, Bytes bytes, const char* css_class) {
    return svg::box(plot.left + scale * static_cast<double>(from), y, scale * static_cast<double>(bytes), height,
                    css_class);
  };
  const auto class_of = [&](Bytes byte) { return line.uses(byte) ? "used" : line.moves(byte) ? "wasted" : "idle"; };
  std::string shapes;
  for (Bytes from = 0, end = 0; from < line_size; from = end) {
    while (end < line_size && std::string_view(class_of(end)) == class_of(from)) ++end;
    shapes += span(from, end - from, class_of(from));
  }
  shapes += span(0, line_size, "frame");
  for (Bytes sector = kSectorBytes; sector < line_size; sector += kSectorBytes) {
    const double x = plot.left + scale * static_cast<double>(sector);
    shapes += svg::box(x - 1, y - 2, 2, height + 4, "divider");
  }
  // Whether every byte under a label from `x` on is used, or every one is not.
  const auto is_plain_under = [&](double x, double room, bool used) {
    const auto byte_at = [&](double place) { return static_cast<Bytes>((place - plot.left) / scale); };
    for (Bytes byte = byte_at(x + 0.5); byte <= byte_at(x + room - 1); ++byte) {
      if (byte >= line_size || line.uses(byte) != used) return false;
    }
    return true;
  };
  double free_from = 0;
  const double gap = scale * static_cast<double>(width) >= 16 ? 0 : 4;  // a narrow lane has no margin of its own
  for (const LanesAt& lanes : lanes_to_number(line, (lane_label_width("00") + gap - 0.5) / scale)) {
    const std::string label = lanes_label(lanes.lanes);
    const double left = plot.left + scale * static_cast<double>(lanes.offset);
    const double own = scale * static_cast<double>(std::min(width, line_size - lanes.offset));
    const double inside = std::max(lane_label_width(label), own);
    const double beside = svg::text_width(label) + 2;
    if (left < free_from) continue;
    // A narrow lane's number runs on over its neighbours, or stands beside it if it has none.
    if (is_plain_under(left, inside, true)) {
      shapes += svg::text(left + inside / 2, y + height / 2 + 4, "lane", label);
      free_from = left + std::max(lane_label_width(label) + gap, own) - 0.5;
    } else if (is_plain_under(left + own, beside, false)) {
      shapes += svg::text(left + own + 1, y + height / 2 + 4, "", label);
      free_from = left + own + beside - 0.5;
    } else if (left - beside >= std::max(free_from, plot.left) && is_plain_under(left - beside, beside, false)) {
      shapes += svg::text(left - 1, y + height / 2 + 4, "end", label);
      free_from = left + own;
    }
  }
  return shapes;
}

// Numbers over `count` equal columns, as many as fit.
std::string column_heads(const Plot& plot, std::size_t count, const std::string& word) {
  const double cell = plot.width / static_cast<double>(count);
  const std::string last = std::to_string(count - 1);
  const std::string prefix = svg::text_width(word + last) + 4 <= cell ? word : "";
  const std::size_t every = std::bit_ceil(static_cast<std::size_t>(std::ceil((svg::text_width(last) + 4) / cell)));
  std::string shapes;
  for (std::size_t column = 0; column < count; column += every) {
    shapes += svg::text(plot.left + cell * (static_cast<double>(column) + 0.5), 13, "middle quiet",
                        prefix + std::to_string(column));
  }
  return shapes;
}

svg::Drawing draw_lines(const Instruction& instruction, const Request& request, const Config& config,
                        double picture_width) {
  const Site& site = instruction.site();
  const LineMap map = map_lines(request, site, config);
  double widest_label = 0;
  for (const MappedLine& line : map.lines) {
    widest_label = std::max(widest_label, svg::text_width(line_label(instruction, line.address)));
  }
  const Plot plot = plot_beside(widest_label, picture_width);
  const double step = map.lines.size() > 8 ? 18 : 30;
  const Bytes width = site.space == Space::Local ? std::min<Bytes>(site.width, 4) : site.width;
  svg::Drawing drawing = {picture_width, 20, column_heads(plot, map.line_size / kSectorBytes, "sector ")};
  for (const MappedLine& line : map.lines) {
    const double height = step - (map.lines.size() > 8 ? 3 : 6);
    drawing.shapes +=
        svg::text(plot.left - 8, drawing.height + height / 2 + 4, "end", line_label(instruction, line.address));
    drawing.shapes += line_shapes(line, plot, map.line_size, width, drawing.height, height);
    drawing.spots += line_spots(line, plot, map.line_size, width, drawing.height, height);
    drawing.height += step;
  }
  svg::add_legend(drawing, plot.left,
                  {{"used", "used, with the lane's number"}, {"wasted", "moved but not used"}, {"unit", "not moved"}});
  return drawing;
}

std::string pass_shapes(const std::vector<LaneMask>& lanes_of_bank, const Plot& plot, double y, double height) {
  const double cell = plot.width / static_cast<double>(lanes_of_bank.size());
  std::string boxes;
  std::string labels;
  double free_from = 0;
  for (std::size_t bank = 0; bank < lanes_of_bank.size(); ++bank) {
    if (lanes_of_bank[bank] == 0) continue;
    const double x = plot.left + cell * static_cast<double>(bank);
    const std::string label = lanes_label(lanes_of_bank[bank]);
    const auto next_are = [&](double room, bool busy) {
      const auto count = static_cast<std::size_t>(std::ceil(room / cell));
      return bank + count < lanes_of_bank.size() &&
             std::ranges::all_of(std::span(lanes_of_bank).subspan(bank + 1, count),
                                 [busy](LaneMask lanes) { return (lanes != 0) == busy; });
    };
    const double inside = std::max(lane_label_width(label), cell);
    // Narrow cells have no gaps, since a number runs on over them, or stands beside a lone one.
    boxes += svg::box(x, y, cell >= 20 ? cell - 1 : cell + 0.3, height, "used");
    if (x < free_from) continue;
    if (next_are(inside - cell, true)) {
      labels += svg::text(x + inside / 2, y + height / 2 + 4, "lane", label);
      free_from = x + std::max(lane_label_width(label) + 1, cell) - 0.5 + (cell >= 20 ? 0 : 4);
    } else if (next_are(svg::text_width(label) + 1, false)) {
      labels += svg::text(x + cell + 1, y + height / 2 + 4, "", label);
    }
  }
  return boxes + labels;
}

svg::Drawing draw_banks(const Instruction& instruction, const Request& request, const Config& config,
                        double picture_width) {
  const BankMap map = map_banks(request, instruction.site(), config);
  const Plot plot = plot_beside(svg::text_width(fmt::format("pass {}", map.passes.size())), picture_width);
  const double step = map.passes.size() > 8 ? 18 : 26;
  svg::Drawing drawing = {
      picture_width, 20,
      svg::text(plot.left - 8, 13, "end quiet", "bank") + column_heads(plot, config.shared.banks, "")};
  for (std::size_t pass = 0; pass < map.passes.size(); ++pass, drawing.height += step) {
    const double y = drawing.height;
    drawing.shapes += svg::text(plot.left - 8, y + step / 2 + 3, "end", fmt::format("pass {}", pass + 1)) +
                      svg::box(plot.left, y, plot.width, step - 3, map.cost.conflicts > 0 ? "wasted" : "idle") +
                      pass_shapes(map.passes[pass], plot, y, step - 3);
    drawing.spots += pass_spots(map.passes[pass], plot, y, step - 3);
  }
  svg::add_legend(drawing, plot.left,
                  {{"used", "a bank serves this lane (+ and later ones)"},
                   {map.cost.conflicts > 0 ? "wasted" : "unit", "an idle bank"}});
  return drawing;
}

std::string cycles_label(double cycles) { return counted(std::llround(cycles), "cycle"); }

}  // namespace

svg::Drawing draw_lanes(const Instruction& instruction, const Request& request, const Config& config, double width) {
  return instruction.site().space == Space::Shared ? draw_banks(instruction, request, config, width)
                                                   : draw_lines(instruction, request, config, width);
}

svg::Drawing draw_journey(const Journey& journey, double width) {
  const Leg& slowest = journey.legs.at(journey.slowest);
  const auto number_of = [width](std::size_t index) {
    return fmt::format("{}{}", width >= svg::kRoomy ? "transaction " : "", index + 1);
  };
  const Plot plot = plot_beside(svg::text_width(number_of(journey.legs.size() - 1)), width);
  const double scale =
      (plot.width - svg::text_width(cycles_label(slowest.total) + ", DRAM") - 4) / std::max(slowest.total, 1.0);
  const double step = journey.legs.size() > 8 ? 5 : 20;
  svg::Drawing drawing = {width, 8};
  std::array<bool, kStages.size()> is_drawn{};
  for (std::size_t index = 0; index < journey.legs.size(); ++index, drawing.height += step) {
    const Leg& leg = journey.legs[index];
    double x = plot.left;
    for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
      const double length = scale * leg.cycles[stage];
      if (length >= 0.5) drawing.shapes += svg::box(x, drawing.height, length, 0.8 * step, kStages[stage].name);
      is_drawn[stage] = is_drawn[stage] || length >= 0.5;
      x += length;
    }
    const double y = drawing.height + 0.4 * step + 4;
    if (step > 5 || index == 0 || index + 1 == journey.legs.size()) {
      drawing.shapes += svg::text(plot.left - 8, y, "end", number_of(index));
    }
    if (step > 5 || index == journey.slowest) {
      drawing.shapes +=
          svg::text(x + 6, y, "", fmt::format("{}, {}", cycles_label(leg.total), describe(leg.served_by)));
    }
  }
  std::vector<std::pair<std::string, std::string>> legend;
  for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
    if (!is_drawn[stage]) continue;
    // The cycles are the slowest transaction's, which may have skipped a stage that another had.
    const double cycles = slowest.cycles[stage];
    legend.emplace_back(kStages[stage].name,
                        std::string(kStages[stage].label) + (cycles >= 0.5 ? ": " + cycles_label(cycles) : ""));
  }
  svg::add_legend(drawing, plot.left, legend);
  return drawing;
}

}  // namespace warpline
