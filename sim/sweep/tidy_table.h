#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/json.h"
#include "sim/sweep/axis.h"

namespace warpline {

// Null if it is empty.
Json tidy_number(std::optional<double> value);

// Its number if it has one, else its text.
Json tidy_value(const AxisValue& value);

// A flat object's keys, or its values, as a line of CSV. Null is an empty cell.
std::string csv_header(const Json& row);
std::string csv_values(const Json& row);

}  // namespace warpline
