#include "sim/input/data_file.h"
#include "sim/trace/arrays/address_trace.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view bytes = test::fuzzed_bytes(data, size);
  return test::read_fuzzed_source([&] {
    hash_of(*read_data(test::fuzzed_file(bytes)));
    return open_address_trace(parse_npy(bytes, "fuzzed"), "fuzzed", {});
  });
}
