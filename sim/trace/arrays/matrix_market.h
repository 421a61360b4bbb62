#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/trace/arrays/npy.h"
#include "sim/trace/io/input_stream.h"

namespace warpline {

// Where a sparse matrix has entries, by rows.
struct SparseMatrix {
  std::uint64_t columns = 0;
  std::vector<std::int64_t> row_starts;  // one more than it has rows
  std::vector<std::int64_t> column_of;   // each entry
};

bool starts_matrix_market(std::string_view start);

// A symmetric matrix gets both halves, and entries at one place count as one. A dense matrix is an array.
std::variant<SparseMatrix, NumberArray> read_matrix_market(InputStream& input);

}  // namespace warpline
