#include "sim/html/text_width.h"

#include <algorithm>

#include "sim/base/text.h"

namespace warpline::html {
namespace {

// A character's first byte stands for all of it.
double ems_of(char letter) {
  const auto is_among = [letter](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  const auto byte = static_cast<unsigned char>(letter);
  if (byte >= 0x80) return byte < 0xC0 ? 0 : byte < 0xF0 ? 1 : 1.3;
  if (is_among(" ',./:;Iijl|")) return 0.33;
  if (is_among("!()-[]frt")) return 0.41;
  if (is_among("%@MWmw")) return 1;
  return is_among("#&+<=>^~") ? 0.84 : letter >= 'A' && letter <= 'Z' ? 0.75 : 0.64;
}

}  // namespace

double text_width(std::string_view text, double font_size) {
  double ems = 0;
  for (const char letter : text) ems += ems_of(letter);
  return ems * font_size;
}

std::vector<std::string> wrap_to_width(std::string_view text, double font_size, double width) {
  std::vector<std::string> lines;
  for (text = trim(text); !text.empty();) {
    std::size_t end = 0;
    for (double used = 0; end < text.size(); ++end) {
      used += ems_of(text[end]) * font_size;
      if (used > width && end > 0 && ems_of(text[end]) > 0) break;
    }
    if (end < text.size()) end = std::min(end, text.rfind(' ', end));
    lines.emplace_back(text.substr(0, end));
    text = trim(text.substr(end));
  }
  return lines;
}

}  // namespace warpline::html
