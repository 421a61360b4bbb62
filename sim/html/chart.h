#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace warpline::html {

// Charts for page(): each is a <figure> with inline SVG and no script. All text is escaped.

using Formatter = std::function<std::string(double)>;

struct Tick {
  double at = 0;
  std::string label;
};

struct ChartPoint {
  double x = 0;
  std::optional<double> y;  // empty leaves a gap in the line
};

struct Series {
  std::string name;  // for the legend, which a single series does not get
  std::vector<ChartPoint> points;
};

// The y axis starts at zero.
struct LineChart {
  std::string title;
  std::string x_label;
  std::vector<Series> series;
  std::vector<Tick> x_ticks;  // empty for round numbers; those that fit neither of two rows are left out
  bool logarithmic_x = false;
  Formatter format_x;  // these two default to four figures
  Formatter format_y;
  double y_unit = 1;  // ticks are round multiples of it: 1024 * 1024 for an axis in MiB
};

struct Bar {
  double value = 0;
  std::string tick;  // stands at the bar's left edge
  std::string tip;
};

struct BarChart {
  std::string title;
  std::string x_label;
  std::vector<Bar> bars;
  Formatter format_y;
  double y_unit = 1;
};

// Every cell shows its value, so a large map scrolls sideways.
struct HeatMap {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<std::string> columns;
  std::vector<std::string> rows;
  std::vector<std::optional<double>> cells;  // row by row; a larger value has a stronger colour
  Formatter format;
};

std::string render(const LineChart& chart);
std::string render(const BarChart& chart);
std::string render(const HeatMap& map);

}  // namespace warpline::html
