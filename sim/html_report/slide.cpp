#include "sim/html_report/slide.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/html/page.h"
#include "sim/html/text_width.h"
#include "sim/html_report/request_pictures.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

void add_paragraph(svg::Drawing& drawing, std::string_view words, std::string_view css_class) {
  // Bold letters are as wide as plain ones two sizes up.
  for (const std::string& line : html::wrap_to_width(printable(words), css_class == "title" ? 18 : 15, svg::kWide)) {
    drawing.height += 22;
    drawing.shapes += svg::text(0, drawing.height, css_class, line);
  }
}

// These two return the sentence that describes the picture.
std::string add_copy(svg::Drawing& card, const ExplainedCopy& copy, const Explanation& explanation) {
  add_paragraph(card, shorten(site_label(copy.result.site), 60) + " on " + shorten(setting_label(explanation), 300),
                "title");
  add_paragraph(card, copy.sentence, "words");
  card.height += 8;
  for (const std::string& line : copy.picture) {
    card.height += 16;
    card.shapes += fmt::format(R"(<text y="{}" xml:space="preserve" style="font: 13px monospace">{}</text>)",
                               card.height, html::escape(line));
  }
  return copy.sentence;
}

std::string add_instruction(svg::Drawing& card, const Instruction& instruction, const Explanation& explanation) {
  const Access& access = instruction.access;
  add_paragraph(card, shorten(site_label(instruction.site()), 60) + " on " + shorten(setting_label(explanation), 300),
                "title");
  add_paragraph(card, access.sentence, "words");
  add_paragraph(card, access.cost, "words");
  // The grid's first request has the shortest addresses.
  const Request& first = instruction.samples.front();
  const svg::Drawing lanes =
      draw_lanes(instruction, first.moved == access.moved && access.passes == 0 ? first : instruction.request(),
                 explanation.config, svg::kWide);
  card.shapes += fmt::format("\n<g transform=\"translate(0 {})\">{}</g>\n", card.height + 14, lanes.shapes);
  card.height += lanes.height + 14;
  return access.sentence;
}

}  // namespace

std::string explanation_svg(const Explanation& explanation) {
  const ExplainedKernel& kernel = explanation.kernels.at(0);
  svg::Drawing card;
  const std::string sentence = kernel.copies.empty() ? add_instruction(card, kernel.instructions.at(0), explanation)
                                                     : add_copy(card, kernel.copies.front(), explanation);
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
      svg::kWide + 40, card.height + 30, html::element("title", sentence), svg::kStyle, card.shapes);
}

}  // namespace warpline
