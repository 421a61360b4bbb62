// Any code runs until it ends or reaches a bound, or is stopped with an Error. The first byte chooses the launch, and
// the rest is what listing_of() takes.
#include <cstring>

#include "sim/machine/execution/execute.h"
#include "sim/machine/tensor_map.h"
#include "tests/fuzz/fuzz_input.h"
#include "tests/machine/short_listing.h"

namespace warpline::machine {
namespace {

constexpr Address kCode = 0x1000;
constexpr Bytes kArrayBytes = 4 * kKiB;
constexpr std::uint64_t kMostInstructions = 1000;

class Bounded : public Surroundings {
  void record(std::uint64_t, std::uint32_t, const Chunk& chunk) override {
    if (chunk.records.empty()) __builtin_trap();
  }
  void print(std::string_view) override {}
  Address allocate(Bytes) override { return 0; }
  bool release(Address) override { return false; }
  void progress(std::uint64_t instructions, std::uint64_t) override {
    if (instructions > kMostInstructions) fail("that is enough");
  }
};

const SymbolTable& system_calls() {
  static const SymbolTable kCalls = {{"vprintf", 1}, {"malloc", 2}, {"free", 3}, {"__assertfail", 4}};
  return kCalls;
}

std::string_view system_call_at(Address address) {
  for (const auto& [name, place] : system_calls()) {
    if (place == address) return name;
  }
  return "";
}

// The kernel's parameters are the address of an array and that of a tensor map over it.
void run(std::uint8_t choices, std::string_view lines) {
  const unsigned architecture = (choices & 1) != 0 ? 80 : 90;
  const std::uint32_t threads = (choices & 2) != 0 ? 40 : 128;
  const std::uint32_t cluster = (choices & 4) != 0 ? 2 : 1;
  const auto skips = static_cast<Skipping>((choices >> 3 & 3) % 3);

  SassSection section = parse_sass_section(test::listing_of(std::string(lines) + "\nEXIT"));
  for (SassInstruction& instruction : section.code) instruction.file.clear();  // or it would be read
  Code code(std::move(section), kCode, architecture, system_calls());

  DeviceMemory memory;
  const auto allocate = [&] { return *memory.allocate(kArrayBytes, Region::Place::Device, [] { return "an array"; }); };
  const Region array = allocate(), map = allocate();
  const TensorMap tensor{.base = array.base, .rank = 2, .sizes = {64, 64}, .strides = {1, 64}, .box = {32, 4}};
  std::memcpy(map.bytes, tensor.words().data(), sizeof(TensorMap::Words));
  const Address parameters[] = {array.base, map.base};

  const Job job{.launch = {.name = "k", .grid = {2}, .block = {threads}, .cluster = {cluster}},
                .program = {.architecture = architecture,
                            .entry = kCode,
                            .banks = {Region{}, Region{}, Region{}, allocate()},
                            .code_at = [&](Address) { return &code; },
                            .system_call_at = system_call_at},
                .facts = {.shared = kArrayBytes},
                .parameters = std::string(reinterpret_cast<const char*>(parameters), sizeof parameters),
                .skips = skips,
                .blocks_per_sm = 2,
                .extra_stack = 64,
                .turn = 16};
  SourceLines sources;
  Bounded bounded;
  execute(job, memory, sources, bounded);
}

}  // namespace
}  // namespace warpline::machine

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  try {
    if (size > 0) machine::run(data[0], test::fuzzed_bytes(data + 1, size - 1));
  } catch (const Error&) {
  }
  return 0;
}
