#include "sim/compare/counter_rows.h"

#include <algorithm>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {

CsvColumns::CsvColumns(std::string_view header)
    : separator_(csv_separator(header)), names_(split_csv_row(to_lower(header), separator_)) {}

bool CsvColumns::has(std::string_view name) const { return std::ranges::find(names_, name) != names_.end(); }

CsvColumns::Row CsvColumns::row(std::string_view line) const { return split_csv_row(line, separator_); }

std::size_t CsvColumns::reach_of(std::string_view name) const {
  return has(name) ? std::ranges::find(names_, name) - names_.begin() + 1 : 0;
}

std::string_view CsvColumns::cell(const Row& row, std::string_view name) const {
  const std::size_t reach = reach_of(name);
  return reach == 0 || reach > row.size() ? std::string_view() : row[reach - 1];
}

bool RowChecker::is_row(const CsvColumns::Row& row) const {
  if (!run_.empty() && row.size() > 1 && columns_.cell(row, shape_.run) == run_) return true;
  const auto has_digit = [](const std::string& cell) { return cell.find_first_of("0123456789") != cell.npos; };
  const std::size_t filled = row.size() - std::ranges::count(row, "");
  if (filled < 3 || std::ranges::none_of(row, has_digit) || parse_number(columns_.cell(row, shape_.kernel)))
    return false;
  return row.size() >= shape_.least_cells ||
         (2 * row.size() > shape_.least_cells && parse_number(columns_.cell(row, shape_.number)));
}

void RowChecker::check(const CsvColumns::Row& row, std::string_view line, std::size_t number) {
  if (ends_inside_quotes(line, columns_.separator())) {
    fail("{}:{}: the row stops inside a quoted value; the file is cut short, so collect it again", file_, number);
  }
  const std::size_t width = columns_.names().size();
  if (row.size() < shape_.least_cells) {
    fail("{}:{}: the row has {} of the header's {} cells; complete it, or delete it", file_, number, row.size(), width);
  }
  if (row.size() > width && !std::all_of(row.begin() + width, row.end(), std::mem_fn(&std::string::empty))) {
    fail("{}:{}: the row has {} cells, but the header has {}; put quotes round a cell with a separator in it", file_,
         number, row.size(), width);
  }
  if (const std::string_view cell = columns_.cell(row, shape_.number); !parse_number(cell)) {
    fail("{}:{}: the column '{}' holds '{}', which is not a number; correct it", file_, number, shape_.number,
         shorten(cell, 40));
  }
  if (const std::string_view name = columns_.cell(row, shape_.kernel); name.empty() || is_spreadsheet_error(name)) {
    fail("{}:{}: the row names no kernel; correct its column '{}'", file_, number, shape_.kernel);
  }
  run_ = columns_.cell(row, shape_.run);
}

std::optional<Dim3> parse_launch_shape(std::string_view text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return std::nullopt;
  std::vector<std::uint32_t> sizes;
  for (const std::string_view part : split(text.substr(1, text.size() - 2), ',')) {
    const std::optional<double> size = parse_number(trim(part));
    if (!size || *size < 1 || *size > UINT32_MAX) return std::nullopt;
    sizes.push_back(static_cast<std::uint32_t>(*size));
  }
  return sizes.size() == 3 ? std::optional(Dim3{sizes[0], sizes[1], sizes[2]}) : std::nullopt;
}

}  // namespace warpline
