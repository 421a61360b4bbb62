#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/exercises/work/algebra.h"
#include "sim/exercises/work/races.h"

namespace warpline::exercises {

struct Cell {
  Number value;  // has no size until it is written
  History history{};
  pattern::Operator atomic = pattern::Operator::Add;  // the latest, with Add for Subtract too

  bool is_written() const { return value.size != 0; }
};

// A sparse row of cells, since an array may be far larger than what is touched of it.
class Cells {
 public:
  static constexpr unsigned kPageShift = 3;

  Cell& at(std::int64_t index) {
    if (latest_ == nullptr || latest_number_ != index >> kPageShift) {
      latest_number_ = index >> kPageShift;
      latest_ = &pages_[latest_number_];
    }
    return (*latest_)[index & kInPage];
  }

  std::size_t size() const { return pages_.size() << kPageShift; }

  void clear() {
    pages_ = Pages();  // with its buckets, which clear() would go on sweeping
    latest_ = nullptr;
  }

  // Calls visit(index, cell) in the order of the indices.
  template <typename Visit>
  void for_each_written(Visit visit) const {
    std::vector<std::int64_t> numbers;
    numbers.reserve(pages_.size());
    for (const auto& page : pages_) numbers.push_back(page.first);
    std::sort(numbers.begin(), numbers.end());
    for (const std::int64_t number : numbers) {
      std::int64_t index = number * (kInPage + 1);
      for (const Cell& cell : pages_.at(number)) {
        if (cell.is_written()) visit(index, cell);
        ++index;
      }
    }
  }

 private:
  static constexpr std::int64_t kInPage = (1 << kPageShift) - 1;
  using Page = std::array<Cell, kInPage + 1>;

  using Pages = std::unordered_map<std::int64_t, Page>;

  Pages pages_;
  Page* latest_ = nullptr;
  std::int64_t latest_number_ = 0;
};

}  // namespace warpline::exercises
