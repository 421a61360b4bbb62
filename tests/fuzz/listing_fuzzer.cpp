// Any text can be read as nvdisasm's listing, followed as capture does, and decoded or refused with an Error.
#include <algorithm>

#include "sim/capture/missed.h"
#include "sim/machine/code_paths.h"
#include "sim/machine/decoding/code.h"
#include "tests/fuzz/fuzz_input.h"

namespace warpline {
namespace {

void follow(const SassCode& code) {
  constexpr std::size_t kMostPlaces = 16;
  missed_by_hooks(code);
  CodePaths paths(code);
  const auto places = static_cast<std::uint32_t>(std::min(code.size(), kMostPlaces));
  for (std::uint32_t to = 0; to < places; ++to) {
    paths.between(CodePaths::kEntry, to);
    paths.between(CodePaths::kOutside, to);
    for (std::uint32_t from = 0; from < places; ++from) paths.between(from, to);
  }
}

}  // namespace
}  // namespace warpline

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view listing = test::fuzzed_bytes(data, size);
  try {
    for (const auto& [name, text] : sass_sections(listing)) {
      SassSection section = parse_sass_section(text, listing);
      follow(section.code);
      const machine::Code code(std::move(section), 0x1000, 90, {});
    }
  } catch (const Error&) {
  }
  return 0;
}
