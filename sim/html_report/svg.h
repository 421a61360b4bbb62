#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpline::svg {

// The few shapes that the report's pictures are made of. All text is escaped.

// The classes that the pictures use; it needs the colour variables of html::page.
extern const std::string_view kStyle;

// Each picture is drawn at two widths, so that its text keeps its size on a phone.
constexpr double kWide = 900;
constexpr double kNarrow = 360;
// A page with a script draws at the width that it has. From this one on, pictures are laid out as wide ones.
constexpr double kRoomy = 620;

double text_width(std::string_view words);

std::string text(double x, double y, std::string_view css_class, std::string_view words);

std::string box(double x, double y, double width, double height, std::string_view css_class);

struct Drawing {
  double width = 0;
  double height = 0;
  std::string shapes;
  std::string spots;  // more shapes, for a page on which one can point at lanes
};

// Coloured squares with their meanings, wrapped below the drawing. In a wide one they start at `left`.
void add_legend(Drawing& drawing, double left, const std::vector<std::pair<std::string, std::string>>& entries);

// An <svg> element with the spots, to be shown at the width that it was drawn for.
std::string live_picture(const Drawing& drawing, std::string_view description);

// An <svg> element for each width, of which the page shows one. `description` is for screen readers.
std::string picture(const std::function<Drawing(double width)>& draw, std::string_view description);

}  // namespace warpline::svg
