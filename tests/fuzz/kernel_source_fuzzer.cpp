// Any text can be searched for the parameters of a kernel "k", and made into a program or refused with an Error.
#include "sim/capture/signature.h"
#include "sim/programs/source_file.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view text = test::fuzzed_bytes(data, size);
  for (const bool is_python : {false, true}) declared_parameters(text, "k", size, is_python);
  try {
    std::map<std::string, std::string> defines = {{"N", "1k"}};
    program_from_pasted(text, "fuzzed.cu", defines);
  } catch (const Error&) {
  }
  return 0;
}
