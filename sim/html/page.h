#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpline::html {

// Any text, made safe for an element's content or a quoted attribute, in HTML and in SVG.
std::string escape(std::string_view text);

// <tag>text</tag>, with the text escaped.
std::string element(std::string_view tag, std::string_view text, std::string_view css_class = "");

// The first row is the header. `alignment` has an 'l' or an 'r' for each column. Cells are escaped.
// On a phone, each row of a wide table becomes a card that names its own cells.
std::string table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows);

// A whole page that loads nothing from elsewhere, light or dark as the reader prefers. `title` is text and becomes the
// heading; `body` is HTML; `style` is more CSS.
//
// Colours are the variables --page, --panel, --text, --muted, --rule, --accent, --good, --bad and --series0 to
// --series7. The class "note" is for small print, and "panels" lays its children out in a grid.
std::string page(std::string_view title, std::string_view body, std::string_view style = "");

}  // namespace warpline::html
