#include "sim/programs/fat_binary.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  try {
    for (const unsigned architecture : {90, 75}) choose_code(test::fuzzed_bytes(data, size), architecture);
  } catch (const Error&) {
  }
  return 0;
}
