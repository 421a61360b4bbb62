#pragma once

#include <cstddef>
#include <string_view>

#include "sim/compare/counter_cells.h"

// What Nsight Compute's CSV and its text have in common. Each field is as it was printed, and may be empty.
namespace warpline {

struct NcuKernel {
  std::string_view name;
  std::string_view grid;
  std::string_view block;
  std::string_view capability;
  bool is_average = false;
  std::size_t line = 0;
};

struct NcuRow {
  std::string_view label;  // a metric's name, or what a section calls it
  std::string_view unit;
  std::string_view value;
  std::size_t line = 0;
};

// Returns the kernel's index.
std::size_t add_ncu_kernel(const NcuKernel& kernel, CounterCells& cells);

// Refuses a counter whose value is neither a number nor ncu's word for a missing one.
void add_ncu_row(const NcuRow& row, std::size_t kernel, CounterCells& cells);

}  // namespace warpline
