#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/local_number.h"
#include "sim/compare/counters.h"

namespace warpline {

// Gathers a counter file's values as text, since only the whole file tells what "1,234" means.
class CounterCells {
 public:
  explicit CounterCells(std::string file) : file_(std::move(file)) {}

  const std::string& file() const { return file_; }
  CounterFile& counters() { return counters_; }

  // Skips what is not a number, such as "n/a", and returns whether it was one. A unit may also follow the number.
  bool add(std::size_t kernel, std::string_view metric, std::string_view value, std::string_view unit,
           std::size_t line);

  void require_metric_name(std::string_view metric, std::size_t line) const;
  [[noreturn]] void refuse_value(std::string_view metric, std::string_view value, std::size_t line) const;

  // Keeps the first name, with a note if the file has others.
  void name_gpu(std::string_view name, std::size_t line);
  void note_other_gpu(std::string_view which, std::size_t line);

  // `likely_decimal_mark` is for a file that gives no other sign; without one, such a file is refused.
  CounterFile finish(std::optional<DecimalMark> likely_decimal_mark);

 private:
  struct Cell {
    std::size_t kernel;
    std::string metric;
    std::string number;
    double scale;
    std::size_t line;
  };

  DecimalMark decimal_mark(std::optional<DecimalMark> likely) const;

  std::string file_;
  CounterFile counters_;
  std::vector<Cell> cells_;
  bool has_other_gpu_ = false;
};

}  // namespace warpline
