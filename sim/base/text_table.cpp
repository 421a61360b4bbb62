#include "sim/base/text_table.h"

#include <algorithm>
#include <numeric>

#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::size_t kColumnGap = 2;

}  // namespace

void TextTable::add_row(std::vector<std::string> cells) {
  cells.resize(alignment_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> TextTable::column_widths(std::size_t indent, std::size_t width) const {
  constexpr std::size_t kNarrowestText = 12;
  std::vector<std::size_t> header(alignment_.size());
  if (first_row_ == FirstRow::Header && !rows_.empty()) std::ranges::transform(rows_[0], header.begin(), display_width);
  std::vector<std::size_t> widths = header;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(display_width(row[i]), width));
  }
  const auto cuttable = [&](std::size_t i) {
    return alignment_[i] == 'l' && widths[i] > std::max(header[i], kNarrowestText) ? widths[i] : 0;
  };
  while (std::accumulate(widths.begin(), widths.end(), indent + kColumnGap * (widths.size() - 1)) > width) {
    std::size_t widest = 0;
    for (std::size_t i = 1; i < widths.size(); ++i) widest = cuttable(i) > cuttable(widest) ? i : widest;
    if (cuttable(widest) == 0) break;
    --widths[widest];
  }
  return widths;
}

std::string TextTable::render(std::size_t indent, std::size_t width) const {
  const std::vector<std::size_t> widths = column_widths(indent, width);
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = shorten(row[i], widths[i]);
      const std::string padding(widths[i] - std::min(widths[i], display_width(cell)), ' ');
      line += alignment_[i] == 'l' ? cell + padding : padding + cell;
      line.append(kColumnGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace warpline
