#pragma once

#include <string>
#include <string_view>

namespace warpline::svg {

// The few shapes that the report's pictures are made of. All text is escaped.

// The classes that the pictures use; it needs the colour variables of html::page.
extern const std::string_view kStyle;

std::string text(double x, double y, std::string_view css_class, std::string_view words);

// `tip` shows on hover.
std::string box(double x, double y, double width, double height, std::string_view css_class, std::string_view tip = "");

struct Drawing {
  double width = 0;
  double height = 0;
  std::string shapes;
};

// An <svg> element that scales to its container. `description` is for screen readers.
std::string element(const Drawing& drawing, std::string_view description);

}  // namespace warpline::svg
