// Puts a small cache behind L2 that holds only what L2 has evicted, and hands a line back when it is read again.
#include <iostream>

#include "sim/model/simulator.h"
#include "sim/pattern/pattern.h"
#include "sim/policy/admission.h"

namespace {

using namespace warpline;

class VictimsOnly : public AdmissionPolicy {
 public:
  bool admits(const CacheAccess& access) override { return access.kind == AccessKind::Victim; }
  bool keeps(const CacheAccess& /*access*/) override { return false; }
};

// Twenty rows fall in the same sets of an L2 with sixteen ways.
constexpr const char* kPattern = R"(
  float rows[20][1 << 18], out[32];
  kernel conflicts<<<1, 32>>> {
    float sum = 0;
    for (int pass = 0; pass < 500; pass++)
      for (int row = 0; row < 20; row++) sum += __ldcg(&rows[row][threadIdx.x]);
    out[threadIdx.x] = sum;
  })";

}  // namespace

int main() try {
  add_admission_policy("victims", [](const CacheShape&) { return std::make_unique<VictimsOnly>(); });
  Config config = load_config("t4");
  set_key(config, "l2.set_index", "modulo");
  set_key(config, "level.victim.latency", "220");
  set_key(config, "level.victim.takes_victims", "true");
  set_key(config, "level.victim.admission", "victims");
  for (const char* size : {"0", "2KiB"}) {
    set_key(config, "level.victim.size", size);
    const Counters total = simulate(*open_pattern(kPattern, "conflicts.pattern"), config).kernels.at(0).total;
    std::cout << size << ": " << total.levels[0].read_hits << " sectors hit in the victim cache, and "
              << total.dram_read_sectors << " came from DRAM\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
