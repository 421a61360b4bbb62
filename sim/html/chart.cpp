#include "sim/html/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/base/text.h"
#include "sim/html/page.h"

namespace warpline::html {
namespace {

constexpr double kWidth = 540;
constexpr double kLeft = 76;
constexpr double kRight = kWidth - 30;
constexpr double kTop = 12;
constexpr double kAxisHeight = 44;
constexpr double kLetterWidth = 7;
constexpr std::size_t kColours = 8;

struct Extent {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void cover(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  double share(double value) const { return most > least ? (value - least) / (most - least) : 0.5; }
};

std::string formatted(const Formatter& format, double value) {
  return format ? format(value) : fmt::format("{:.4g}", value);
}

// 1, 2 or 5 times a power of ten, so that `span` has about four steps.
double round_step(double span) {
  const double power = std::pow(10, std::floor(std::log10(span / 4)));
  const double steps = span / 4 / power;
  return power * (steps <= 1 ? 1 : steps <= 2.5 ? 2 : steps <= 6 ? 5 : 10);
}

std::string text_at(double x, double y, const char* anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escape(text));
}

// Ticks are in pixels here.
std::string bottom_axis(std::vector<Tick> ticks, const std::string& label, double bottom) {
  std::ranges::sort(ticks, {}, &Tick::at);
  std::string svg;
  double free_from = -kWidth;
  for (const Tick& tick : ticks) {
    const std::string text = shorten(tick.label, 16);
    const double half = kLetterWidth * static_cast<double>(display_width(text) + 1) / 2;
    if (tick.at - half < free_from) continue;
    free_from = tick.at + half;
    svg += text_at(tick.at, bottom + 18, "middle", text);
  }
  return svg + text_at((kLeft + kRight) / 2, bottom + 38, "middle", shorten(label, 60)) + '\n';
}

std::string framed(const std::string& title, double bottom, const std::string& svg, const std::string& below) {
  return fmt::format(
      "<figure><figcaption>{0}</figcaption>\n<svg class=\"chart\" role=\"img\" aria-label=\"{0}\" width=\"{1}\" "
      "height=\"{2}\" viewBox=\"0 0 {1} {2}\">\n{3}</svg>{4}</figure>\n",
      escape(title), kWidth, std::ceil(bottom + kAxisHeight), svg, below);
}

std::vector<Tick> round_ticks(const LineChart& chart, const Extent& across) {
  if (!(across.most >= across.least)) return {};
  const double step = chart.logarithmic_x || across.most == across.least ? 1 : round_step(across.most - across.least);
  std::vector<Tick> ticks;
  const double first = std::ceil(across.least / step);
  for (int count = 0; count < 64 && (first + count) * step <= across.most; ++count) {
    const double at = chart.logarithmic_x ? std::exp2(first + count) : (first + count) * step;
    ticks.push_back({at, formatted(chart.format_x, at)});
  }
  return ticks;
}

}  // namespace

std::string render(const LineChart& chart) {
  constexpr double kBottom = 230;
  constexpr std::size_t kMostDots = 80;
  const auto scaled = [&](double x) { return chart.logarithmic_x ? std::log2(std::max(x, 1e-9)) : x; };
  Extent across;
  Extent up = {0, 0};
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      across.cover(scaled(point.x));
      up.cover(point.y.value_or(0));
    }
  }
  const double step = chart.y_unit * round_step(up.most > up.least ? (up.most - up.least) / chart.y_unit : 4);
  const int lowest = static_cast<int>(std::floor(up.least / step));
  const int highest = std::max(lowest + 1, static_cast<int>(std::ceil(up.most / step)));
  up = {lowest * step, highest * step};
  const auto x_of = [&](double x) { return kLeft + (kRight - kLeft) * across.share(scaled(x)); };
  const auto y_of = [&](double y) { return kBottom - (kBottom - kTop) * up.share(y); };

  std::string svg;
  for (int line = lowest; line <= highest; ++line) {
    const double y = y_of(line * step);
    svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, y, kRight) +
           text_at(kLeft - 8, y + 4, "end", formatted(chart.format_y, line * step)) + '\n';
  }
  std::vector<Tick> ticks = chart.x_ticks.empty() ? round_ticks(chart, across) : chart.x_ticks;
  for (Tick& tick : ticks) tick.at = x_of(tick.at);
  svg += bottom_axis(std::move(ticks), chart.x_label, kBottom);

  std::string legend;
  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    const Series& series = chart.series[index];
    const std::string colour = fmt::format("var(--series{})", index % kColours);
    std::string path;
    std::string dots;
    bool joined = false;
    for (const ChartPoint& point : series.points) {
      if (point.y) {
        path += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', x_of(point.x), y_of(*point.y));
      }
      if (point.y && series.points.size() <= kMostDots) {
        const auto tick = std::ranges::find(chart.x_ticks, point.x, &Tick::at);
        const std::string where = tick != chart.x_ticks.end() ? tick->label : formatted(chart.format_x, point.x);
        dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5">{}</circle>)", x_of(point.x), y_of(*point.y),
                            element("title", where + ": " + formatted(chart.format_y, *point.y)));
      }
      joined = point.y.has_value();
    }
    svg += fmt::format("<path d=\"{0}\" style=\"fill:none;stroke-width:2;stroke:{1}\"/><g style=\"fill:{1}\">{2}</g>\n",
                       path, colour, dots);
    legend += fmt::format(R"(<span><i style="background:{}"></i>{}</span> )", colour, escape(series.name));
  }
  return framed(chart.title, kBottom, svg, chart.series.size() > 1 ? "<div class=\"legend\">" + legend + "</div>" : "");
}

std::string render(const HeatMap& map) {
  constexpr double kCellHeight = 26;
  constexpr double kFirstRow = kTop + 10;
  const double cell_width = (kRight - kLeft) / static_cast<double>(std::max<std::size_t>(map.columns.size(), 1));
  Extent values;
  for (const std::optional<double>& cell : map.cells) {
    if (cell) values.cover(*cell);
  }
  std::string svg = text_at(0, kTop + 2, "start", shorten(map.y_label, 60));
  for (std::size_t row = 0; row < map.rows.size(); ++row) {
    const double y = kFirstRow + kCellHeight * static_cast<double>(row);
    svg += text_at(kLeft - 8, y + 17, "end", shorten(map.rows[row], 10));
    for (std::size_t column = 0; column < map.columns.size(); ++column) {
      const std::optional<double>& cell = map.cells.at(row * map.columns.size() + column);
      const double x = kLeft + cell_width * static_cast<double>(column);
      const std::string text = cell ? formatted(map.format, *cell) : "-";
      // The strongest colour stays faint enough to read text on, in both themes.
      svg += fmt::format(
          R"svg(<g>{}<rect x="{:.1f}" y="{}" width="{:.2f}" height="{}" style="fill:var(--series1);fill-opacity:{:.2f}"/>)svg",
          element("title",
                  fmt::format("{}={}, {}={}: {}", map.y_label, map.rows[row], map.x_label, map.columns[column], text)),
          x, y, cell_width * 0.98, kCellHeight - 1, cell ? 0.06 + 0.56 * values.share(*cell) : 0);
      if (0.9 * kLetterWidth * static_cast<double>(display_width(text)) <= cell_width) {
        svg += text_at(x + cell_width / 2, y + 17, "middle", text);
      }
      svg += "</g>\n";
    }
  }
  std::vector<Tick> ticks;
  for (const std::string& column : map.columns) {
    ticks.push_back({kLeft + cell_width * (static_cast<double>(ticks.size()) + 0.5), column});
  }
  const double bottom = kFirstRow + kCellHeight * static_cast<double>(map.rows.size());
  const std::string scale = values.most > values.least
                                ? fmt::format("Faintest {}, strongest {}.", formatted(map.format, values.least),
                                              formatted(map.format, values.most))
                                : "";
  return framed(map.title, bottom, svg + bottom_axis(std::move(ticks), map.x_label, bottom),
                element("div", scale, "note"));
}

}  // namespace warpline::html
