#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace warpline::svg {

// The few shapes that the report's pictures are made of. All text is escaped.

// The classes that the pictures use; it needs the colour variables of html::page.
extern const std::string_view kStyle;

// Each picture is drawn at two widths, so that its text keeps its size on a phone.
constexpr double kWide = 900;
constexpr double kNarrow = 360;

double text_width(std::string_view words);

std::string text(double x, double y, std::string_view css_class, std::string_view words);

// `tip` shows on hover.
std::string box(double x, double y, double width, double height, std::string_view css_class, std::string_view tip = "");

struct Drawing {
  double width = 0;
  double height = 0;
  std::string shapes;
};

// An <svg> element for each width, of which the page shows one. `description` is for screen readers.
std::string picture(const std::function<Drawing(double width)>& draw, std::string_view description);

}  // namespace warpline::svg
