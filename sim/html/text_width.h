#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpline::html {

// SVG does not lay text out, and the reader's font is unknown. So widths are those of DejaVu Sans, the widest usual
// one.
double text_width(std::string_view text, double font_size);

// Lines no wider than `width`, broken at spaces where there are any.
std::vector<std::string> wrap_to_width(std::string_view text, double font_size, double width);

}  // namespace warpline::html
