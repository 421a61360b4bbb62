// Any bytes can be loaded as a module, or are refused with an Error.
#include "sim/machine/loading/module.h"
#include "tests/fuzz/fuzz_input.h"
#include "tests/machine/short_listing.h"

namespace warpline::machine {
namespace {

std::shared_ptr<std::byte> small_backing(const Region& region) {
  if (region.size > kMiB) return nullptr;
  return {static_cast<std::byte*>(std::calloc(region.size, 1)), std::free};
}

void load(std::string_view bytes) {
  DeviceMemory memory(small_backing);
  Module module(std::string(bytes), 90, memory,
                [](std::string_view, std::string_view) { return parse_sass_section(test::listing_of("EXIT")); });
  module.cubin().source_architecture();
  for (const Cubin::Symbol& symbol : module.cubin().symbols()) {
    if (symbol.kind != Cubin::Symbol::Kind::Function) continue;
    module.cubin().facts_of(symbol.name).parameter_bytes();
    const Program program = module.program_of(std::string(symbol.name));
    if (program.code_at(program.entry)->at(program.entry) == nullptr) __builtin_trap();
  }
}

}  // namespace
}  // namespace warpline::machine

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  try {
    machine::load(test::fuzzed_bytes(data, size));
  } catch (const Error&) {
  }
  return 0;
}
