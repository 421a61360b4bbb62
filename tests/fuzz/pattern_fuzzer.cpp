// Any text must compile and run, or be refused with an Error.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sim/base/error.h"
#include "sim/pattern/emit_cuda.h"
#include "sim/pattern/pattern.h"

namespace {

// Reads the start of the last block. True if that was the whole kernel.
bool sample(const warpline::Kernel& kernel) {
  const auto cursor = kernel.cursor();
  cursor->start(kernel.block_count() - 1);
  warpline::Chunk chunk;
  int chunks = 0;
  for (std::uint32_t warp = 0; warp < kernel.launch().warps_per_block(); ++warp) {
    while (cursor->next(warp, chunk)) {
      if (chunk.records.empty()) __builtin_trap();
      for (const warpline::Record& record : chunk.records) {
        if (record.mask == 0 || record.site >= kernel.sites().size()) __builtin_trap();
        chunk.lane_addresses(record);
      }
      if (++chunks == 16) return false;
    }
  }
  return kernel.block_count() < 16;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    const auto source = warpline::open_pattern(text, "fuzz", {.warp_size = size % 4 == 0 ? 64U : 32U});
    bool is_small = true;
    while (const auto event = source->next()) {
      if (const auto* kernel = std::get_if<warpline::KernelPtr>(&*event)) is_small &= sample(**kernel);
    }
    if (is_small) warpline::pattern_to_cuda(text, "fuzz");
  } catch (const warpline::Error&) {
    return 0;
  }
  return 0;
}
