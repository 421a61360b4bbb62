#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/units.h"

namespace warpline {

constexpr std::uint64_t kMostArrayElements = std::uint64_t{1} << 28U;
constexpr Bytes kLargestNpyFile = 8 * kMostArrayElements + kMiB;

struct NumberArray {
  std::vector<std::uint64_t> shape;
  std::uint64_t count = 0;
  std::vector<std::int64_t> values;  // the last index changes fastest; empty unless all are whole numbers
  bool is_unsigned = false;          // then a negative value has wrapped round
};

bool starts_npy(std::string_view start);

// The bytes of a file that numpy.save wrote. `name` begins its errors.
NumberArray parse_npy(std::string_view bytes, const std::string& name);

}  // namespace warpline
