#include "sim/trace/text/nvbit.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view bytes = test::fuzzed_bytes(data, size);
  return test::read_fuzzed_source([&] { return open_nvbit_trace(InputStream(test::fuzzed_file(bytes)), {}); });
}
