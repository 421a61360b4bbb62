#include "sim/pattern/expression.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  return test::read_fuzzed_source(
      [&] { return open_expression(test::fuzzed_bytes(data, size), {.block = {48}, .shared = size % 2 == 0}); });
}
