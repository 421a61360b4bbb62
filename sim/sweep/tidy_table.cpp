#include "sim/sweep/tidy_table.h"

#include "sim/base/csv.h"
#include "sim/report/json_report.h"

namespace warpline {

Json tidy_number(std::optional<double> value) { return value ? number_json(*value) : Json(); }

Json tidy_value(const AxisValue& value) { return value.number ? tidy_number(value.number) : Json(value.text); }

std::string csv_header(const Json& row) {
  std::vector<std::string> cells;
  for (const auto& member : row.items()) cells.push_back(member.key());
  return csv_row(cells);
}

std::string csv_values(const Json& row) {
  std::vector<std::string> cells;
  for (const Json& value : row) {
    cells.push_back(value.is_null() ? "" : value.is_string() ? value.get<std::string>() : value.dump());
  }
  return csv_row(cells);
}

}  // namespace warpline
