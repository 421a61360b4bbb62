#include "sim/trace/text/dinero.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view bytes = test::fuzzed_bytes(data, size);
  starts_dinero_trace(bytes);
  return test::read_fuzzed_source([&] { return open_dinero_trace(InputStream(test::fuzzed_file(bytes)), {}); });
}
