#include "sim/trace/accelsim/source.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view bytes = test::fuzzed_bytes(data, size);
  return test::read_fuzzed_source([&] {
    InputStream input(test::fuzzed_file(bytes));
    // A list may name any path, so only lists that stay in a folder that does not exist are followed.
    if (accelsim::starts_command_list(bytes) && bytes.find('/') == bytes.npos) {
      return accelsim::open_command_list(std::move(input), "no-such-folder", {.salvage = size % 2 == 0});
    }
    return accelsim::open_kernel_file(std::move(input), {});
  });
}
