#include "sim/compare/counter_rows.h"

#include <algorithm>

#include "sim/base/csv.h"
#include "sim/base/text.h"

namespace warpline {

CsvColumns::CsvColumns(std::string_view header)
    : separator_(csv_separator(header)), names_(split_csv_row(to_lower(header), separator_)) {}

bool CsvColumns::has(std::string_view name) const { return std::ranges::find(names_, name) != names_.end(); }

CsvColumns::Row CsvColumns::row(std::string_view line) const {
  Row cells = split_csv_row(line, separator_);
  if (cells.size() < names_.size()) cells.resize(names_.size());
  return cells;
}

std::string_view CsvColumns::cell(const Row& row, std::string_view name) const {
  const auto column = std::ranges::find(names_, name);
  return column == names_.end() ? std::string_view() : row[column - names_.begin()];
}

std::optional<Dim3> parse_dimensions(std::string_view text) {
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
