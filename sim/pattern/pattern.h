#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/stream/source.h"

namespace warpline {

// Contents for a pattern's arrays, from a file or a program. A name and an ending together name an array or a constant:
// a plain array has only the empty ending, and a sparse matrix has "_indptr", "_rows" and others.
struct PatternData {
  struct Array {
    std::uint64_t count = 0;
    std::vector<std::int64_t> values;  // empty if they are not all whole numbers
  };

  std::string origin;  // for errors
  std::map<std::string, Array> arrays;
  std::map<std::string, std::int64_t> constants;
};

using DataByName = std::map<std::string, std::shared_ptr<const PatternData>>;

struct PatternOptions {
  std::map<std::string, std::string> defines;  // new values for the pattern's constants, as -D gives them
  std::uint32_t warp_size = 32;
  std::uint32_t compute_capability = 90;  // the GPU that pasted CUDA is compiled for: 90 is 9.0
  DataByName data;

  bool operator==(const PatternOptions&) const = default;
};

// Compiles a pattern. `file` names it in errors and sites, and its headers are looked for beside it. Faults that depend
// on a thread's values, such as an index out of bounds, are thrown later, by the kernels' cursors.
std::unique_ptr<Source> open_pattern(std::string_view text, const std::string& file, const PatternOptions& = {});

struct PatternConstant {
  std::string name;
  std::int64_t value = 0;  // with the options' defines applied
};

// The constants that -D can set, in file order.
std::vector<PatternConstant> pattern_constants(std::string_view text, const std::string& file,
                                               const PatternOptions& = {});

}  // namespace warpline
