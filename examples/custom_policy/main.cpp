// Adds a replacement policy, feeds the simulator a loop that is too large for L1, and reads the counters.
#include <iostream>

#include "sim/model/simulator.h"
#include "sim/policy/replacement.h"
#include "sim/stream/memory_kernel.h"

namespace {

using namespace warpline;

// Evicts the line that was used last, which keeps most of a loop that would thrash LRU.
class MostRecentlyUsed : public ReplacementPolicy {
 public:
  explicit MostRecentlyUsed(const CacheShape& shape) : latest_(shape.sets) {}

  void filled(std::uint32_t set, std::uint32_t way) override { latest_[set] = way; }
  void hit(std::uint32_t set, std::uint32_t way) override { latest_[set] = way; }
  std::uint32_t victim(std::uint32_t set) override { return latest_[set]; }

 private:
  std::vector<std::uint32_t> latest_;
};

// One warp reads `size` bytes of floats ten times over.
MemoryKernel loop_over(Bytes size) {
  MemoryKernel kernel({.name = "loop", .grid = {1}, .block = {32}});
  const std::uint32_t load = kernel.add_site({.kind = Kind::Load, .space = Space::Global, .width = 4});
  for (Address address = 0; address < 10 * size; address += 128) {
    kernel.add(/*block=*/0, /*warp=*/0, {.mask = first_lanes(32), .base = address % size, .stride = 4, .site = load});
  }
  return kernel;
}

}  // namespace

int main() try {
  add_replacement_policy("mru", [](const CacheShape& shape) { return std::make_unique<MostRecentlyUsed>(shape); });
  const MemoryKernel kernel = loop_over(160 * kKiB);
  for (const char* policy : {"lru", "mru"}) {
    Config config = load_config("v100");
    set_key(config, "l1.replacement", policy);
    const Counters total = Simulator(config).run(kernel).total;
    std::cout << policy << ": " << total.load_hits << " of " << total.load_sectors << " sectors hit in L1\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
