#include "sim/html_report/request_pictures.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/explain/lane_map.h"
#include "sim/explain/words.h"
#include "sim/html/page.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

constexpr double kPictureWidth = 900;
constexpr double kLabelWidth = 124;
constexpr double kPlotWidth = 768;
constexpr double kCharacterWidth = 7;

// Coloured squares with their meanings, wrapped under the plot.
void add_legend(svg::Drawing& drawing, const std::vector<std::pair<std::string, std::string>>& entries) {
  double x = kLabelWidth;
  drawing.height += 8;
  for (const auto& [css_class, meaning] : entries) {
    const double width = 36 + 1.05 * kCharacterWidth * static_cast<double>(meaning.size());
    if (x + width > kPictureWidth) {
      x = kLabelWidth;
      drawing.height += 20;
    }
    drawing.shapes +=
        svg::box(x, drawing.height, 13, 13, css_class) + svg::text(x + 18, drawing.height + 11, "", meaning);
    x += width;
  }
  drawing.height += 20;
}

std::string line_shapes(const MappedLine& line, Bytes line_size, Bytes width, double y, double height) {
  const double scale = kPlotWidth / static_cast<double>(line_size);
  const auto span = [&](Bytes from, Bytes bytes, const char* css_class) {
    return svg::box(kLabelWidth + scale * static_cast<double>(from), y, scale * static_cast<double>(bytes), height,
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
    const double x = kLabelWidth + scale * static_cast<double>(sector);
    shapes += svg::box(x - 1, y - 2, 2, height + 4, "divider");
  }
  double free_from = 0;
  for (const LanesAt& lanes : line.lanes) {
    const std::string label = lanes_label(lanes.lanes);
    const double room = kCharacterWidth * static_cast<double>(label.size()) + 2;
    const double left = kLabelWidth + scale * static_cast<double>(lanes.offset);
    const double own = scale * static_cast<double>(std::min(width, line_size - lanes.offset));
    if (left < free_from) continue;
    // A narrow lane's number runs on over its neighbours, or stands beside it if it has none.
    const Bytes last_covered = lanes.offset + static_cast<Bytes>((std::max(room, own) - 1) / scale);
    const bool fits = last_covered < line_size && line.uses(last_covered);
    if (!fits && left + own + room > kPictureWidth) continue;
    shapes += fits ? svg::text(left + std::max(room, own) / 2, y + height / 2 + 4, "lane", label)
                   : svg::text(left + own + 1, y + height / 2 + 4, "", label);
    free_from = left + (fits ? std::max(room, own) : own + room) - 0.5;
  }
  return shapes;
}

svg::Drawing draw_lines(const Instruction& instruction, const Request& request, const Config& config) {
  const Site& site = instruction.site();
  const LineMap map = map_lines(request, site, config);
  const double step = map.lines.size() > 8 ? 18 : 30;
  const Bytes width = site.space == Space::Local ? std::min<Bytes>(site.width, 4) : site.width;
  svg::Drawing drawing = {kPictureWidth, 20};
  const Bytes sectors = map.line_size / kSectorBytes;
  for (Bytes sector = 0; sector < sectors; ++sector) {
    drawing.shapes +=
        svg::text(kLabelWidth + kPlotWidth * (static_cast<double>(sector) + 0.5) / static_cast<double>(sectors), 13,
                  "middle quiet", sectors > 8 ? std::to_string(sector) : fmt::format("sector {}", sector));
  }
  for (const MappedLine& line : map.lines) {
    const double height = step - (map.lines.size() > 8 ? 3 : 6);
    drawing.shapes +=
        svg::text(kLabelWidth - 8, drawing.height + height / 2 + 4, "end", line_label(instruction, line.address));
    drawing.shapes += line_shapes(line, map.line_size, width, drawing.height, height);
    drawing.height += step;
  }
  add_legend(drawing,
             {{"used", "used, with the lane's number"}, {"wasted", "moved but not used"}, {"unit", "not moved"}});
  return drawing;
}

svg::Drawing draw_banks(const Instruction& instruction, const Request& request, const Config& config) {
  const BankMap map = map_banks(request, instruction.site(), config);
  const double cell = kPlotWidth / config.shared.banks;
  const bool has_room = cell >= 20;
  const double step = map.passes.size() > 8 ? 18 : 26;
  svg::Drawing drawing = {kPictureWidth, 20, svg::text(kLabelWidth - 8, 13, "end quiet", "bank")};
  for (std::uint32_t bank = 0; bank < config.shared.banks; bank += has_room ? 1 : 8) {
    drawing.shapes += svg::text(kLabelWidth + cell * (bank + 0.5), 13, "middle quiet", std::to_string(bank));
  }
  for (std::size_t pass = 0; pass < map.passes.size(); ++pass, drawing.height += step) {
    const double y = drawing.height;
    drawing.shapes += svg::text(kLabelWidth - 8, y + step / 2 + 3, "end", fmt::format("pass {}", pass + 1)) +
                      svg::box(kLabelWidth, y, kPlotWidth, step - 3, map.cost.conflicts > 0 ? "wasted" : "idle");
    for (std::uint32_t bank = 0; bank < config.shared.banks; ++bank) {
      const LaneMask lanes = map.passes[pass][bank];
      if (lanes == 0) continue;
      drawing.shapes += svg::box(kLabelWidth + cell * bank, y, cell - 1, step - 3, "used");
      if (has_room)
        drawing.shapes += svg::text(kLabelWidth + cell * (bank + 0.5), y + step / 2 + 3, "lane", lanes_label(lanes));
    }
  }
  add_legend(drawing, {{"used", "a bank serves this lane (+ and later ones)"},
                       {map.cost.conflicts > 0 ? "wasted" : "unit", "an idle bank"}});
  return drawing;
}

std::string stage_class(const Stage& stage) {
  return stage.letter == kQueueLetter ? "queue" : std::string(1, stage.letter);
}

void add_paragraph(svg::Drawing& drawing, std::string_view words, std::string_view css_class) {
  const std::string lines = wrap(words, "", 104);
  for (const std::string_view line : split(trim(lines), '\n')) {
    drawing.height += 22;
    drawing.shapes += svg::text(0, drawing.height, css_class, line);
  }
}

}  // namespace

svg::Drawing draw_lanes(const Instruction& instruction, const Request& request, const Config& config) {
  return instruction.site().space == Space::Shared ? draw_banks(instruction, request, config)
                                                   : draw_lines(instruction, request, config);
}

svg::Drawing draw_journey(const Journey& journey) {
  const Leg& slowest = journey.legs.at(journey.slowest);
  const double scale = (kPlotWidth - 130) / std::max(slowest.total, 1.0);
  const double step = journey.legs.size() > 8 ? 5 : 20;
  svg::Drawing drawing = {kPictureWidth, 8};
  std::array<bool, kStages.size()> is_drawn{};
  for (std::size_t index = 0; index < journey.legs.size(); ++index, drawing.height += step) {
    const Leg& leg = journey.legs[index];
    double x = kLabelWidth;
    for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
      const double width = scale * leg.cycles[stage];
      if (width >= 0.5) drawing.shapes += svg::box(x, drawing.height, width, 0.8 * step, stage_class(kStages[stage]));
      is_drawn[stage] = is_drawn[stage] || width >= 0.5;
      x += width;
    }
    const double y = drawing.height + 0.4 * step + 4;
    if (step > 5 || index == 0 || index + 1 == journey.legs.size()) {
      drawing.shapes += svg::text(kLabelWidth - 8, y, "end", fmt::format("transaction {}", index + 1));
    }
    if (step > 5 || index == journey.slowest) {
      drawing.shapes += svg::text(x + 6, y, "", fmt::format("{:.0f} cycles, {}", leg.total, describe(leg.served_by)));
    }
  }
  std::vector<std::pair<std::string, std::string>> legend;
  for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
    if (!is_drawn[stage]) continue;
    legend.emplace_back(stage_class(kStages[stage]),
                        fmt::format("{}: {:.0f}", kStages[stage].label, slowest.cycles[stage]));
  }
  add_legend(drawing, legend);
  return drawing;
}

std::string explanation_svg(const Explanation& explanation) {
  const ExplainedKernel& kernel = explanation.kernels.at(0);
  const Instruction& instruction = kernel.instructions.at(0);
  const Access& access = instruction.access;
  svg::Drawing card;
  add_paragraph(card,
                shorten(site_label(instruction.site()), 60) + " on " + shorten(config_label(explanation.config), 30),
                "title");
  add_paragraph(card, access.sentence, "words");
  add_paragraph(card, access.cost, "words");
  // The grid's first request has the shortest addresses.
  const Request& first = instruction.samples.front();
  const svg::Drawing lanes =
      draw_lanes(instruction, first.moved == access.moved && access.passes == 0 ? first : instruction.request(),
                 explanation.config);
  card.shapes += fmt::format("\n<g transform=\"translate(-24 {})\">{}</g>\n", card.height + 14, lanes.shapes);
  card.height += lanes.height + 14;
  if (kernel.advice && !kernel.advice->fixes.empty()) {
    const Fix& fix = kernel.advice->fixes.front();
    add_paragraph(card, fmt::format("{} ({})", fix.title, evidence_of(fix)), "title");
    std::vector<std::string> changes;
    for (const std::vector<std::string>& row : before_and_after(*kernel.advice, fix)) {
      changes.push_back(fmt::format("{} {} → {}", row[0], row[1], row[2]));
    }
    add_paragraph(
        card,
        "Whole kernel: " + join(std::span(changes).subspan(1, std::min<std::size_t>(changes.size() - 1, 3)), ", "),
        "words");
  }
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" class="picture" role="img" viewBox="-20 -10 {0} {1}" width="{0}" height="{1}">
{2}
<style>
.picture {{ --page: #fff; --panel: #f4f5f7; --text: #1c2026; --muted: #5b6470; --series0: #0072b2; --series1: #d55e00; }}{3}.picture .words {{ font-size: 15px; }} .picture .title {{ font-size: 16px; font-weight: 600; }}
</style>
<rect x="-20" y="-10" width="{0}" height="{1}" rx="8" fill="#fff"/>
{4}
</svg>
)svg",
      kPictureWidth + 10, card.height + 30, html::element("title", access.sentence), svg::kStyle, card.shapes);
}

}  // namespace warpline
