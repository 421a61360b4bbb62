// Any text must be refused as a study, or have lists and ranges that can be written out.
#include "sim/sweep/axis.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  return test::expect_no_crash([&] {
    for (const Variation& variation : load_study(test::fuzzed_file(test::fuzzed_bytes(data, size))).variations) {
      make_axis(variation);
    }
  });
}
