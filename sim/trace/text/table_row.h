#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// In the order that they are written. Those from Op to Array describe a site, as Tensor does, and those from Grid to
// Cluster a launch, as CodeSize does.
enum class Column : std::uint8_t {
  Kernel,
  Block,
  Warp,
  Mask,
  Addresses,
  Stride,
  Count,
  Before,
  After,
  WaitMemory,
  WaitShared,
  Continues,
  Op,
  Space,
  Size,
  Pc,
  Opcode,
  Level,
  Priority,
  L2Fetch,
  File,
  Line,
  Text,
  Array,
  Grid,
  BlockSize,
  WarpSize,
  Registers,
  StaticShared,
  DynamicShared,
  Carveout,
  Stream,
  Source,
  Cluster,
  Tensor,
  Corner,
  Object,
  Receivers,
  Mix,
  CodeSize,
  Thread,
  Lane,  // never written
};
constexpr std::size_t kColumnCount = static_cast<std::size_t>(Column::Lane) + 1;

std::string_view name_of(Column column);

// Lower case, with underscores for spaces and hyphens.
std::string plain_name(std::string_view text);

// Finds the header among the first lines of a file: its index, or empty if no line names an address column.
std::optional<std::size_t> find_table_header(std::string_view start);

// Whether a line names two columns or more, and nothing else.
bool is_table_header(std::string_view line);

// The cells of a table's current row, by column. Throws ParseError.
class TableRow {
 public:
  explicit TableRow(std::string_view header);

  const std::vector<std::string>& ignored_columns() const { return ignored_; }
  bool has(Column column) const { return places_[static_cast<std::size_t>(column)] != kAbsent; }

  char separator() const { return separator_; }

  enum class Content : std::uint8_t { Nothing, CommentedRow, Cells };

  // Nothing is an empty line, a comment, or the header again. `line` must outlive the row's use.
  Content read(std::string_view line);

  bool is_short() const { return cells_given_ < headings_.size(); }

  // Refuses a row that stops before this column, if the table has it.
  void require_cell(Column column) const;

  // Empty if the cell is, or the column is absent.
  std::string_view operator[](Column column) const {
    const std::size_t place = places_[static_cast<std::size_t>(column)];
    return place < cells_.size() ? cells_[place] : std::string_view();
  }

  // The cell without the apostrophe that keeps a spreadsheet from running it.
  std::string text(Column column) const;

  std::uint64_t number(Column column, std::uint64_t otherwise, std::uint64_t most = UINT32_MAX) const {
    return (*this)[column].empty() ? otherwise : number_in(column, (*this)[column], most);
  }

  // A whole number as scripts and spreadsheets write it, from part of a column's cell.
  std::uint64_t number_in(Column column, std::string_view text, std::uint64_t most) const;

 private:
  static constexpr std::size_t kAbsent = SIZE_MAX;

  void split_cells(std::string_view line);
  std::optional<std::uint64_t> local_number_in(Column column, std::string_view text) const;

  char separator_;
  std::size_t width_ = 0;
  std::array<std::size_t, kColumnCount> places_{};
  std::array<bool, kColumnCount> hexadecimal_{};  // the header says so
  std::vector<std::string> headings_;
  std::vector<std::string> ignored_;
  std::vector<std::string_view> cells_;
  std::size_t cells_given_ = 0;  // with the empty ones at the end
  std::vector<std::string> unquoted_;
};

}  // namespace warpline
