#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/compare/counter_cells.h"

namespace warpline {

// Reads one line under a header. Lines that are not rows, such as the program's own output, reach it too.
using RowReader = std::function<void(std::string_view line, std::size_t number)>;

// Each is empty unless `header` starts a table of its kind.
RowReader ncu_rows(std::string_view header, CounterCells& cells);
RowReader nvprof_rows(std::string_view header, CounterCells& cells);
RowReader table_rows(std::string_view header, CounterCells& cells);

// The columns of a CSV table, found by name in any letter case.
class CsvColumns {
 public:
  using Row = std::vector<std::string>;

  explicit CsvColumns(std::string_view header);

  char separator() const { return separator_; }
  const Row& names() const { return names_; }  // in lower case
  bool has(std::string_view name) const;

  // Padded to the width of the header.
  Row row(std::string_view line) const;

  // Empty if there is no such column.
  std::string_view cell(const Row& row, std::string_view name) const;

 private:
  char separator_;
  Row names_;
};

// From text such as "(256, 1, 1)".
std::optional<Dim3> parse_dimensions(std::string_view text);

}  // namespace warpline
