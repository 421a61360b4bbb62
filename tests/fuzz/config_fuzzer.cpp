// Any text must be refused as a config, or describe a GPU that can run a kernel.
#include "sim/config/config_json.h"
#include "sim/pattern/pattern.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  constexpr const char* kEverySpace = R"(
    float a[4096];
    kernel k<<<2, 64>>> {
      __shared__ float s[64];
      s[threadIdx.x] = a[threadIdx.x * 33];
      __syncthreads();
      a[threadIdx.x] = atomicAdd(&a[0], s[0]);
    })";
  return test::expect_no_crash([&] {
    const Config config = load_config(test::fuzzed_file(test::fuzzed_bytes(data, size)));
    validate(config);
    config_file_json(config);
    simulate(*open_pattern(kEverySpace, "fuzzed", {.warp_size = config.sm.warp_size}), config);
  });
}
