#include "sim/config/gpgpusim.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  try {
    validate(from_gpgpusim(test::fuzzed_bytes(data, size), "gpgpusim.config"));
  } catch (const Error&) {
  }
  return 0;
}
