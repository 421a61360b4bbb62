#include "sim/input/data_file.h"

#include <algorithm>
#include <variant>

#include "sim/base/error.h"
#include "sim/trace/io/checksum.h"

namespace warpline {

std::shared_ptr<const PatternData> data_of(NumberArray array, std::string origin) {
  PatternData data{std::move(origin)};
  data.arrays[""] = {array.count, std::move(array.values)};
  return std::make_shared<const PatternData>(std::move(data));
}

std::shared_ptr<const PatternData> data_of(SparseMatrix matrix, std::string origin) {
  const auto rows = static_cast<std::int64_t>(matrix.row_starts.size() - 1);
  const std::uint64_t entries = matrix.column_of.size();
  std::vector<std::int64_t> row_of;
  row_of.reserve(entries);
  for (std::int64_t row = 0; row < rows; ++row)
    row_of.resize(std::min<std::uint64_t>(matrix.row_starts[row + 1], entries), row);
  PatternData data{std::move(origin)};
  data.constants = {{"_nrows", rows}, {"_ncols", matrix.columns}, {"_nnz", entries}};
  data.arrays["_indptr"] = {matrix.row_starts.size(), std::move(matrix.row_starts)};
  data.arrays["_indices"] = {entries, std::move(matrix.column_of)};
  data.arrays["_row"] = {entries, std::move(row_of)};
  data.arrays["_data"] = {entries};
  return std::make_shared<const PatternData>(std::move(data));
}

std::shared_ptr<const PatternData> read_data(const std::string& file, const DataByName& held) {
  if (const auto found = held.find(file); found != held.end()) return found->second;
  InputStream input(file);
  const std::string_view start = input.peek(4 * kKiB);
  if (starts_npy(start)) return data_of(parse_npy(input.read_all(kLargestNpyFile), input.name()), input.name());
  if (starts_matrix_market(start))
    return std::visit([&](auto matrix) { return data_of(std::move(matrix), input.name()); }, read_matrix_market(input));
  if (start.starts_with("PK")) {
    fail("{}: this is an archive; save one array with numpy.save, or a sparse matrix with scipy.io.mmwrite",
         input.name());
  }
  fail("{}: it is neither a .npy file nor a Matrix Market file; write it with numpy.save or scipy.io.mmwrite",
       input.name());
}

std::string hash_of(const PatternData& data) {
  std::string summary;
  for (const auto& [ending, array] : data.arrays) {
    const std::string_view bytes(reinterpret_cast<const char*>(array.values.data()),
                                 array.values.size() * sizeof(std::int64_t));
    summary += fmt::format("{} {} {}\n", ending, array.count, checksum_text(bytes));
  }
  for (const auto& [ending, value] : data.constants) summary += fmt::format("{} {}\n", ending, value);
  return checksum_text(summary);
}

}  // namespace warpline
