#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/sweep/study.h"

namespace warpline {

constexpr std::size_t kMostPoints = 100000;

enum class AxisKind : std::uint8_t { Key, Config, Constant, Mark, Data };

struct AxisValue {
  std::string text;              // spelt one way for each value: "1MiB" for "1024k"
  std::optional<double> number;  // sizes in bytes
};

// A Variation with its ranges written out. A value that its key refuses stays, and makes its points invalid.
struct Axis {
  std::string name;  // heads its column
  AxisKind kind = AxisKind::Key;
  std::string target;  // the key, the constant, what is marked, or what is filled
  std::vector<AxisValue> values;

  AxisValue read(std::string_view text) const;
  std::optional<std::size_t> find(std::string_view text) const;
};

// With no values yet.
Axis axis_named(std::string_view name);

Axis make_axis(const Variation& variation);

}  // namespace warpline
