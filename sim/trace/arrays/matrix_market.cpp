#include "sim/trace/arrays/matrix_market.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/io/words.h"

namespace warpline {
namespace {

class MatrixMarketReader {
 public:
  explicit MatrixMarketReader(InputStream& input) : input_(input) {}

  std::variant<SparseMatrix, NumberArray> read() {
    read_banner();
    Words sizes = line_with("its size");
    rows_ = sizes.decimal("a number of rows");
    columns_ = sizes.decimal("a number of columns");
    entries_ = is_sparse_ ? sizes.decimal("a number of entries", ~std::uint64_t{0}) : rows_ * columns_;
    if (std::max({rows_, columns_, entries_}) >= kMostArrayElements)
      reject("it has {} rows, columns or entries, or more; use a smaller matrix", format_count(kMostArrayElements));
    if (std::min({rows_, columns_, entries_}) == 0) reject("the matrix is empty; use one with at least one entry");
    if (is_symmetric_ && rows_ != columns_) reject("a symmetric matrix must be square; check its first line");
    if (is_sparse_) return read_sparse();
    return read_dense();
  }

 private:
  void read_banner() {
    std::string_view line;
    while (input_.next_line(line) && trim(line).empty()) {
    }
    const std::string banner = to_lower(line);
    Words words(banner);
    words.next();
    const std::string_view object = words.next(), layout = words.next();
    words.next();
    const std::string_view symmetry = words.next();
    is_sparse_ = layout == "coordinate";
    is_symmetric_ = symmetry == "symmetric" || symmetry == "skew-symmetric" || symmetry == "hermitian";
    if (object != "matrix" || (!is_sparse_ && layout != "array") || (!is_symmetric_ && symmetry != "general"))
      reject("the first line must be like '%%MatrixMarket matrix coordinate real general'");
    if (is_symmetric_ && !is_sparse_) reject("this is half of a dense matrix; save it whole, as 'general' or a .npy");
  }

  std::optional<Words> next_line() {
    for (std::string_view line; input_.next_line(line);) {
      if (const std::string_view text = trim(line); !text.empty() && !text.starts_with('%')) return Words(text);
    }
    return std::nullopt;
  }

  Words line_with(std::string_view what) {
    const std::optional<Words> line = next_line();
    if (!line) reject("the file ends before {}; check that it was written whole", what);
    return *line;
  }

  template <typename Visit>
  void for_each_entry(Visit visit) {
    const std::string last = fmt::format("the last of its {} entries", format_count(entries_));
    for (std::uint64_t entry = 0; entry < entries_; ++entry) visit(line_with(last));
    if (next_line()) reject("more follows {}; correct the line that gives its size", last);
  }

  static std::uint64_t index_in(Words& words, const char* what, std::uint64_t most) {
    const std::uint64_t index = words.decimal(what);
    if (index < 1 || index > most) reject("{} is not {} from 1 to {}; indices count from 1", index, what, most);
    return index - 1;
  }

  SparseMatrix read_sparse() {
    std::vector<std::uint64_t> places;
    for_each_entry([&](Words words) {
      const std::uint64_t row = index_in(words, "a row", rows_);
      const std::uint64_t column = index_in(words, "a column", columns_);
      places.push_back(row * columns_ + column);
      if (is_symmetric_) places.push_back(column * columns_ + row);
    });
    std::sort(places.begin(), places.end());
    places.erase(std::unique(places.begin(), places.end()), places.end());
    SparseMatrix matrix{columns_, std::vector<std::int64_t>(rows_ + 1)};
    matrix.column_of.reserve(places.size());
    for (const std::uint64_t place : places) {
      ++matrix.row_starts[place / columns_ + 1];
      matrix.column_of.push_back(static_cast<std::int64_t>(place % columns_));
    }
    std::partial_sum(matrix.row_starts.begin(), matrix.row_starts.end(), matrix.row_starts.begin());
    return matrix;
  }

  NumberArray read_dense() {
    std::vector<std::int64_t> by_columns;
    for_each_entry([&](Words words) {
      const std::optional<double> value = parse_number(words.peek());
      if (!value) words.expected("a number");
      words.next();
      if (words.done() && *value == std::floor(*value) && std::abs(*value) <= 0x1p53)
        by_columns.push_back(static_cast<std::int64_t>(*value));
    });
    NumberArray array{{rows_, columns_}, entries_};
    if (by_columns.size() < entries_) return array;
    for (std::uint64_t place = 0; place < entries_; ++place)
      array.values.push_back(by_columns[place % columns_ * rows_ + place / columns_]);
    return array;
  }

  InputStream& input_;
  bool is_sparse_ = false;
  bool is_symmetric_ = false;
  std::uint64_t rows_ = 0;
  std::uint64_t columns_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace

bool starts_matrix_market(std::string_view start) {
  const std::string text = to_lower(trim(start).substr(0, 20));
  return text.starts_with("%%matrixmarket") || text.starts_with("%matrixmarket");
}

std::variant<SparseMatrix, NumberArray> read_matrix_market(InputStream& input) {
  try {
    return MatrixMarketReader(input).read();
  } catch (const ParseError& error) {
    fail("{}: {}", input.position(), error.what());
  }
}

}  // namespace warpline
