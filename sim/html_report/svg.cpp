#include "sim/html_report/svg.h"

#include <fmt/core.h>

#include "sim/html/page.h"
#include "sim/html/text_width.h"

namespace warpline::svg {

const std::string_view kStyle = R"(
.picture text { fill: var(--text); font: 13px system-ui, sans-serif; }
.picture .middle, .picture .lane, .picture .name { text-anchor: middle; }
.picture .end { text-anchor: end; }
.picture .lane { fill: var(--page); font: 600 12px ui-monospace, monospace; }
.picture .name { font-size: 17px; font-weight: 600; }
.picture .quiet { fill: var(--muted); }
.picture .used { fill: var(--series0); }
.picture .wasted { fill: var(--series1); fill-opacity: .45; }
.picture .idle { fill: var(--panel); }
.picture .frame { fill: none; stroke: var(--muted); }
.picture .divider { fill: var(--text); }
.picture .unit { fill: var(--panel); stroke: var(--muted); }
.picture .l1_queue { fill: var(--text); } .picture .l1 { fill: var(--series2); }
.picture .crossbar_queue { fill: #7fdbe6; } .picture .l2_bank_queue { fill: #f0e442; }
.picture .crossbar_and_l2 { fill: #2f76c9; } .picture .fabric_queue { fill: #7b3fb5; }
.picture .far_partition { fill: var(--series3); } .picture .dram_queue { fill: #c23b00; }
.picture .dram { fill: #888; } .picture .earlier_miss { fill: var(--series4); }
)";

double text_width(std::string_view words) { return html::text_width(words, 13); }

std::string text(double x, double y, std::string_view css_class, std::string_view words) {
  return fmt::format(R"(<text x="{:.4g}" y="{:.4g}"{}>{}</text>)", x, y,
                     css_class.empty() ? "" : fmt::format(R"( class="{}")", css_class), html::escape(words));
}

std::string box(double x, double y, double width, double height, std::string_view css_class) {
  return fmt::format(R"(<rect x="{:.4g}" y="{:.4g}" width="{:.4g}" height="{:.4g}" class="{}"/>)", x, y, width, height,
                     css_class);
}

void add_legend(Drawing& drawing, double left, const std::vector<std::pair<std::string, std::string>>& entries) {
  const double start = drawing.width >= kRoomy ? left : 1;
  double x = start;
  drawing.height += 8;
  for (const auto& [css_class, meaning] : entries) {
    if (x > start && x + 18 + text_width(meaning) > drawing.width) {
      x = start;
      drawing.height += 20;
    }
    drawing.shapes += box(x, drawing.height, 13, 13, css_class);
    double y = drawing.height - 9;
    for (const std::string& line : html::wrap_to_width(meaning, 13, drawing.width - start - 18)) {
      drawing.shapes += text(x + 18, y += 20, "", line);
    }
    drawing.height = y - 11;
    x += 36 + text_width(meaning);
  }
  drawing.height += 20;
}

std::string live_picture(const Drawing& drawing, std::string_view description) {
  return fmt::format(
      R"(<svg class="picture" role="img" aria-label="{0}" width="{1}" viewBox="0 0 {1} {2}">{3}{4}</svg>)",
      html::escape(description), drawing.width, drawing.height, drawing.shapes, drawing.spots);
}

std::string picture(const std::function<Drawing(double)>& draw, std::string_view description) {
  std::string both;
  for (const double width : {kWide, kNarrow}) {
    const Drawing drawing = draw(width);
    both += fmt::format("<svg class=\"picture {}\" role=\"img\" aria-label=\"{}\" viewBox=\"0 0 {} {}\">{}</svg>\n",
                        width == kWide ? "wide" : "narrow", html::escape(description), drawing.width, drawing.height,
                        drawing.shapes);
  }
  return both;
}

}  // namespace warpline::svg
