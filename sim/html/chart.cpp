#include "sim/html/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/base/text.h"
#include "sim/html/page.h"
#include "sim/html/text_width.h"

namespace warpline::html {
namespace {

// Narrow enough that a phone shrinks the text only to 11 pixels.
constexpr double kWidth = 440;
constexpr double kFontSize = 14;
constexpr double kRight = kWidth - 16;
constexpr double kTop = 12;
constexpr double kBottom = 210;
constexpr double kLineHeight = 20;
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

// The axes of a chart. The y axis has round steps, and as much room as its labels need.
class Frame {
 public:
  Frame(Extent up, double unit, const Formatter& format) {
    const double step = unit * round_step(up.most > up.least ? (up.most - up.least) / unit : 4);
    const int lowest = static_cast<int>(std::floor(up.least / step));
    const int highest = std::max(lowest + 1, static_cast<int>(std::ceil(up.most / step)));
    up_ = {lowest * step, highest * step};
    for (int line = lowest; line <= highest; ++line) {
      left_ = std::max(left_, text_width(formatted(format, line * step), kFontSize) + 10);
    }
    for (int line = lowest; line <= highest; ++line) {
      const double y = y_of(line * step);
      svg_ += fmt::format(R"(<path class="grid" d="M{:.1f} {:.1f}H{}"/>)", left_, y, kRight) +
              text_at(left_ - 8, y + 4, "end", formatted(format, line * step)) + '\n';
    }
  }

  double x_of(double share) const { return left_ + (kRight - left_) * share; }
  double y_of(double value) const { return kBottom - (kBottom - kTop) * up_.share(value); }

  // Ticks are at shares of the width. One that would overlap its neighbour takes the next of `rows`, or is left out.
  void label_x(std::vector<Tick> ticks, const std::string& label, std::size_t rows) {
    std::ranges::sort(ticks, {}, &Tick::at);
    std::vector<double> free_from(rows);
    for (const Tick& tick : ticks) {
      const std::string text = shorten(tick.label, 20);
      const double half = text_width(text, kFontSize) / 2;
      const double x = std::clamp(x_of(tick.at), half, kWidth - half);
      const auto row = std::ranges::find_if(free_from, [&](double free) { return x - half >= free; });
      if (row == free_from.end()) continue;
      *row = x + half + 8;
      const double y = kBottom + kLineHeight * static_cast<double>(row - free_from.begin() + 1);
      svg_ += fmt::format(R"(<path class="grid" d="M{:.1f} {}v5"/>)", x_of(tick.at), kBottom) +
              text_at(x, y, "middle", text);
      bottom_ = std::max(bottom_, y);
    }
    for (const std::string& line : wrap_to_width(shorten(label, 100), kFontSize, kRight - left_)) {
      svg_ += text_at(x_of(0.5), bottom_ += kLineHeight, "middle", line) + '\n';
    }
  }

  std::string figure(const std::string& title, const std::string& marks, const std::string& below = "") const {
    return fmt::format(
        "<figure><figcaption>{0}</figcaption>\n<svg class=\"chart\" role=\"img\" aria-label=\"{0}\" "
        "viewBox=\"0 0 {1} {2}\">\n{3}{4}</svg>{5}</figure>\n",
        escape(title), kWidth, bottom_ + 8, svg_, marks, below);
  }

 private:
  Extent up_;
  double left_ = 0;
  double bottom_ = kBottom;
  std::string svg_;
};

// Every n-th alone, so that even ticks stay even when they do not all fit.
std::vector<Tick> thinned(const std::vector<Tick>& ticks, const Frame& frame) {
  if (ticks.size() < 2) return ticks;
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label, kFontSize));
  const double apart = frame.x_of(ticks[1].at) - frame.x_of(ticks[0].at);
  const auto every = static_cast<std::size_t>(std::ceil((widest + 16) / apart));
  std::vector<Tick> kept;
  for (std::size_t index = 0; index < ticks.size(); index += every) kept.push_back(ticks[index]);
  return kept;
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
  Frame frame(up, chart.y_unit, chart.format_y);
  const auto x_of = [&](double x) { return frame.x_of(across.share(scaled(x))); };
  const auto y_of = [&](double y) { return frame.y_of(y); };
  std::vector<Tick> ticks = chart.x_ticks.empty() ? round_ticks(chart, across) : chart.x_ticks;
  for (Tick& tick : ticks) tick.at = across.share(scaled(tick.at));
  frame.label_x(chart.x_ticks.empty() ? thinned(ticks, frame) : ticks, chart.x_label, 2);

  std::string svg;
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
    // The first of several lines is thick, so that it still shows where another runs over it.
    svg +=
        fmt::format("<path d=\"{0}\" style=\"fill:none;stroke-width:{3};stroke:{1}\"/><g style=\"fill:{1}\">{2}</g>\n",
                    path, colour, dots, index == 0 && chart.series.size() > 1 ? 5 : 2);
    legend += fmt::format(R"(<span><i style="background:{}"></i>{}</span> )", colour, escape(series.name));
  }
  return frame.figure(chart.title, svg, chart.series.size() > 1 ? "<div class=\"legend\">" + legend + "</div>" : "");
}

std::string render(const BarChart& chart) {
  Extent up = {0, 0};
  for (const Bar& bar : chart.bars) up.cover(bar.value);
  // Counts have no fractions.
  up.cover(4);
  Frame frame(up, chart.y_unit, chart.format_y);
  const double step = 1 / static_cast<double>(chart.bars.size());
  std::vector<Tick> ticks;
  std::string svg;
  for (const Bar& bar : chart.bars) {
    const double at = step * static_cast<double>(ticks.size());
    ticks.push_back({at, bar.tick});
    svg += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.2f}" height="{:.1f}">{}</rect>)", frame.x_of(at),
                       frame.y_of(bar.value), 0.85 * (frame.x_of(step) - frame.x_of(0)),
                       frame.y_of(0) - frame.y_of(bar.value), element("title", bar.tip));
  }
  frame.label_x(thinned(ticks, frame), chart.x_label, 1);
  return frame.figure(chart.title, "<g style=\"fill:var(--series0)\">" + svg + "</g>");
}

std::string render(const HeatMap& map) {
  constexpr double kCellHeight = 26;
  constexpr std::size_t kLongestLabel = 24;
  const auto room_for = [](const std::string& text) {
    return std::ceil(text_width(shorten(text, kLongestLabel), 13)) + 10;
  };
  Extent values;
  double cell_width = 44;
  for (const std::optional<double>& cell : map.cells) {
    if (!cell) continue;
    values.cover(*cell);
    cell_width = std::max(cell_width, room_for(formatted(map.format, *cell)));
  }
  for (const std::string& column : map.columns) cell_width = std::max(cell_width, room_for(column));
  double label_width = 0;
  for (const std::string& row : map.rows) label_width = std::max(label_width, room_for(row));

  const auto x_of = [&](std::size_t column) { return cell_width * static_cast<double>(column); };
  std::string labels;
  std::string svg;
  for (std::size_t column = 0; column < map.columns.size(); ++column) {
    svg += text_at(x_of(column) + cell_width / 2, 17, "middle", shorten(map.columns[column], kLongestLabel));
  }
  for (std::size_t row = 0; row < map.rows.size(); ++row) {
    const double y = kCellHeight * static_cast<double>(row + 1);
    labels += text_at(label_width - 8, y + 17, "end", shorten(map.rows[row], kLongestLabel));
    for (std::size_t column = 0; column < map.columns.size(); ++column) {
      const std::optional<double>& cell = map.cells.at(row * map.columns.size() + column);
      const std::string text = cell ? formatted(map.format, *cell) : "-";
      // The strongest colour stays faint enough to read text on, in both themes.
      svg += fmt::format(
          R"svg(<g>{}<rect x="{}" y="{}" width="{}" height="{}" style="fill:var(--series1);fill-opacity:{:.2f}"/>)svg",
          element("title",
                  fmt::format("{}={}, {}={}: {}", map.y_label, map.rows[row], map.x_label, map.columns[column], text)),
          x_of(column), y, cell_width - 1, kCellHeight - 1, cell ? 0.06 + 0.56 * values.share(*cell) : 0);
      svg += text_at(x_of(column) + cell_width / 2, y + 17, "middle", text) + "</g>\n";
    }
  }
  std::string key = fmt::format("Rows: {}. Columns: {}.", map.y_label, map.x_label);
  if (values.most > values.least) {
    key += fmt::format(" Faintest {}, strongest {}.", formatted(map.format, values.least),
                       formatted(map.format, values.most));
  }
  // The rows' labels are a picture of their own, which stays in view while the cells scroll.
  const double width = x_of(map.columns.size());
  return fmt::format(
      "<figure{0}><figcaption>{1}</figcaption>{2}\n<div class=\"scroll map\"><svg width=\"{3}\" "
      "height=\"{4}\">{5}</svg>"
      "<svg role=\"img\" aria-label=\"{1}\" width=\"{6}\" height=\"{4}\">\n{7}</svg></div></figure>\n",
      label_width + width > kWidth ? " class=\"broad\"" : "", escape(map.title), element("div", key, "note"),
      label_width, kCellHeight * static_cast<double>(map.rows.size() + 1), labels, width, svg);
}

}  // namespace warpline::html
