#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// Columns of text for a terminal. Cells are made printable.
class TextTable {
 public:
  // `alignment` has an 'l' or an 'r' for each column.
  explicit TextTable(std::string_view alignment) : alignment_(alignment) {}

  void add_row(std::vector<std::string> cells);

  // Cuts the widest left-aligned columns until the table fits in `width`. Numbers are never cut.
  std::string render(std::size_t indent = 2, std::size_t width = 80) const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace warpline
