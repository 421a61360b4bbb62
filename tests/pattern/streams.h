#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/pattern/pattern.h"

namespace warpline::test {

struct Step {
  Site site;
  Record record;
  std::uint64_t block = 0;
  std::uint32_t warp = 0;
  std::vector<std::int64_t> offsets;  // of the active lanes; in global memory, from the start of their array
};

// All that a source yields.
struct Streams {
  std::vector<Allocation> arrays;
  std::vector<Launch> launches;
  std::vector<Step> steps;     // every record
  std::vector<Step> accesses;  // those with lanes

  std::vector<std::string> texts() const;  // of the accesses
  std::vector<LaneMask> masks() const;
};

Streams streams_of(Source& source);
Streams run_pattern(std::string_view text, const PatternOptions& options = {});

// Runs `body` in one block, with arrays `float a[4096], b[4096]` and `int t = threadIdx.x`. It starts on line 4.
Streams run_body(std::string_view body, unsigned threads = 32);

// The value of an integer expression in each of 32 threads.
std::vector<std::int64_t> values_of(std::string_view expression, std::string_view statements = "",
                                    std::string_view before = "");

std::string pattern_error(std::string_view text, const PatternOptions& options = {});
std::string body_error(std::string_view body, unsigned threads = 32);

// f(0) ... f(count - 1).
template <typename F>
std::vector<std::int64_t> for_threads(F f, int count = 32) {
  std::vector<std::int64_t> values;
  values.reserve(count);
  for (int t = 0; t < count; ++t) values.push_back(f(t));
  return values;
}

}  // namespace warpline::test
