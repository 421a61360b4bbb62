#include "sim/base/text_table.h"

#include <algorithm>
#include <numeric>

#include "sim/base/text.h"

namespace warpline {

void TextTable::add_row(std::vector<std::string> cells) {
  cells.resize(alignment_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string TextTable::render(std::size_t indent, std::size_t width) const {
  constexpr std::size_t kGap = 2;
  constexpr std::size_t kNarrowestText = 12;
  std::vector<std::size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::clamp(display_width(row[i]), widths[i], width);
  }
  const auto cuttable = [&](std::size_t i) { return alignment_[i] == 'l' ? widths[i] : 0; };
  while (std::accumulate(widths.begin(), widths.end(), indent + kGap * (widths.size() - 1)) > width) {
    std::size_t widest = 0;
    for (std::size_t i = 1; i < widths.size(); ++i) widest = cuttable(i) > cuttable(widest) ? i : widest;
    if (cuttable(widest) <= kNarrowestText) break;
    --widths[widest];
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = shorten(row[i], widths[i]);
      const std::string padding(widths[i] - std::min(widths[i], display_width(cell)), ' ');
      line += alignment_[i] == 'l' ? cell + padding : padding + cell;
      line.append(kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace warpline
