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

// Nsight Compute's default output, in its old layout and its new. Adds nothing if `lines` hold none.
void read_ncu_text(const std::vector<std::string_view>& lines, CounterCells& cells);

// The columns of a CSV table, found by name in any letter case.
class CsvColumns {
 public:
  using Row = std::vector<std::string>;

  explicit CsvColumns(std::string_view header);

  char separator() const { return separator_; }
  const Row& names() const { return names_; }  // in lower case
  bool has(std::string_view name) const;

  Row row(std::string_view line) const;

  // The number of cells up to and with this column's.
  std::size_t reach_of(std::string_view name) const;

  // Empty if there is no such column, or the row stops before it.
  std::string_view cell(const Row& row, std::string_view name) const;

 private:
  char separator_;
  Row names_;
};

// Tells a profiler's rows from the program's own output around them, so that a damaged row is refused and not skipped.
class RowChecker {
 public:
  struct Shape {
    std::string_view number;  // a column that holds a number in every row
    std::string_view kernel;
    std::string_view run;  // one that is the same from row to row
    std::size_t least_cells;
  };

  RowChecker(CsvColumns columns, Shape shape, std::string file)
      : columns_(std::move(columns)), shape_(shape), file_(std::move(file)) {}

  bool is_row(const CsvColumns::Row& row) const;

  // Throws unless the row is whole.
  void check(const CsvColumns::Row& row, std::string_view line, std::size_t number);

 private:
  CsvColumns columns_;
  Shape shape_;
  std::string file_;
  std::string run_;
};

// From text such as "(256, 1, 1)".
std::optional<Dim3> parse_launch_shape(std::string_view text);

}  // namespace warpline
