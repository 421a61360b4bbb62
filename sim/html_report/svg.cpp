#include "sim/html_report/svg.h"

#include <fmt/core.h>

#include "sim/html/page.h"

namespace warpline::svg {

const std::string_view kStyle = R"(
.picture text { fill: var(--text); font: 13px system-ui, sans-serif; }
.picture .middle, .picture .lane, .picture .name { text-anchor: middle; }
.picture .end { text-anchor: end; }
.picture .lane { fill: var(--page); font-size: 12px; font-weight: 600; }
.picture .name { font-size: 17px; font-weight: 600; }
.picture .quiet { fill: var(--muted); }
.picture .used { fill: var(--series0); }
.picture .wasted { fill: var(--series1); fill-opacity: .45; }
.picture .idle { fill: var(--panel); }
.picture .frame { fill: none; stroke: var(--muted); }
.picture .divider { fill: var(--text); }
.picture .unit { fill: var(--panel); stroke: var(--muted); }
.picture .queue, .picture .extra { fill: var(--series1); }
.picture .L { fill: var(--series2); } .picture .x { fill: var(--series0); } .picture .f { fill: var(--series3); }
.picture .D { fill: var(--series7); } .picture .w { fill: var(--series4); }
)";

std::string text(double x, double y, std::string_view css_class, std::string_view words) {
  return fmt::format(R"(<text x="{:.4g}" y="{:.4g}"{}>{}</text>)", x, y,
                     css_class.empty() ? "" : fmt::format(R"( class="{}")", css_class), html::escape(words));
}

std::string box(double x, double y, double width, double height, std::string_view css_class, std::string_view tip) {
  return fmt::format(R"(<rect x="{:.4g}" y="{:.4g}" width="{:.4g}" height="{:.4g}" class="{}"{})", x, y, width, height,
                     css_class, tip.empty() ? "/>" : ">" + html::element("title", tip) + "</rect>");
}

std::string element(const Drawing& drawing, std::string_view description) {
  return fmt::format("<svg class=\"picture\" role=\"img\" aria-label=\"{}\" viewBox=\"0 0 {} {}\">{}</svg>\n",
                     html::escape(description), drawing.width, drawing.height, drawing.shapes);
}

}  // namespace warpline::svg
