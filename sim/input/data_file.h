#pragma once

#include <memory>
#include <string>

#include "sim/pattern/pattern.h"
#include "sim/trace/arrays/matrix_market.h"

namespace warpline {

std::shared_ptr<const PatternData> data_of(NumberArray array, std::string origin);
std::shared_ptr<const PatternData> data_of(SparseMatrix matrix, std::string origin);

// Reads a .npy or Matrix Market file, unless the caller holds data under that name.
std::shared_ptr<const PatternData> read_data(const std::string& file, const DataByName& held = {});

// Of the contents alone.
std::string hash_of(const PatternData& data);

}  // namespace warpline
