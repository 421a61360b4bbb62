#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// Columns of text for a terminal. Cells are made printable.
class TextTable {
 public:
  enum class FirstRow : std::uint8_t { Header, Data };

  // A width for a table whose text must stay whole, such as names that differ only at their ends.
  static constexpr std::size_t kAnyWidth = SIZE_MAX;

  // `alignment` has an 'l' or an 'r' for each column.
  explicit TextTable(std::string_view alignment, FirstRow first_row = FirstRow::Header)
      : alignment_(alignment), first_row_(first_row) {}

  void add_row(std::vector<std::string> cells);

  // Cuts the widest left-aligned columns until the table fits in `width`. Numbers and the header are never cut, so the
  // table may come out wider.
  std::string render(std::size_t indent = 2, std::size_t width = 80) const;

 private:
  std::vector<std::size_t> column_widths(std::size_t indent, std::size_t width) const;

  std::string alignment_;
  FirstRow first_row_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace warpline
