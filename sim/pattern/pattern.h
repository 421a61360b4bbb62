#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/stream/source.h"

namespace warpline {

struct PatternOptions {
  std::map<std::string, std::string> defines;  // new values for the pattern's constants, as -D gives them
  std::uint32_t warp_size = 32;
  std::uint32_t compute_capability = 90;  // the GPU that pasted CUDA is compiled for: 90 is 9.0

  bool operator==(const PatternOptions&) const = default;
};

// Compiles a pattern. `file` names it in errors and sites, and its headers are looked for beside it.
// Faults that depend on a thread's values, such as an index
// out of bounds, are thrown later, by the kernels' cursors.
std::unique_ptr<Source> open_pattern(std::string_view text, const std::string& file, const PatternOptions& = {});

struct PatternConstant {
  std::string name;
  std::int64_t value = 0;  // with the options' defines applied
};

// The constants that -D can set, in file order.
std::vector<PatternConstant> pattern_constants(std::string_view text, const std::string& file,
                                               const PatternOptions& = {});

}  // namespace warpline
