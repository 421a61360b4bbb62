#include "sim/report/labelled_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/base/text.h"
#include "sim/base/text_table.h"

namespace warpline {
namespace {

constexpr std::size_t kTerminalWidth = 80;

std::size_t room_for_labels(std::size_t columns, const std::vector<std::vector<std::string>>& rows) {
  constexpr std::size_t kIndent = 2;
  constexpr std::size_t kGap = 2;
  std::vector<std::size_t> widths(columns);
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 1; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), kGap + display_width(row[column]));
  }
  return kTerminalWidth - std::min(std::reduce(widths.begin(), widths.end(), kIndent), kTerminalWidth);
}

}  // namespace

std::string labelled_table(std::string_view alignment, std::vector<std::vector<std::string>> rows) {
  const std::size_t room = room_for_labels(alignment.size(), rows);
  TextTable table(alignment);
  std::vector<std::string> above;
  for (std::vector<std::string>& row : rows) {
    const bool fits = display_width(printable(row.front())) <= room;
    above.push_back(fits ? "" : label_lines(std::exchange(row.front(), ""), "  "));
    table.add_row(std::move(row));
  }
  const std::string rendered = table.render();
  const std::vector<std::string_view> lines = split(rendered, '\n');
  std::string text;
  for (std::size_t row = 0; row < above.size(); ++row) text += above[row] + std::string(lines[row]) + '\n';
  return text;
}

std::string label_lines(std::string_view label, std::string_view indent) {
  constexpr std::size_t kLongestLabel = 200;
  return wrap(shorten_words(shorten(label, kLongestLabel), kTerminalWidth - indent.size()), indent);
}

}  // namespace warpline
