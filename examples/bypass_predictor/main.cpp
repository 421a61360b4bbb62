// Adds an admission policy that learns which instructions' lines are never used again, and sends those past L1.
#include <iostream>
#include <unordered_map>

#include "sim/model/simulator.h"
#include "sim/pattern/pattern.h"
#include "sim/policy/admission.h"

namespace {

using namespace warpline;

class DeadLinePredictor : public AdmissionPolicy {
 public:
  bool admits(const CacheAccess& access) override {
    // A few lines get in regardless, so that an instruction can earn its place back.
    const bool is_admitted = deaths_[access.site_index] < kMostDeaths || ++refusals_ % 32 == 0;
    if (is_admitted) unused_[access.line] = access.site_index;
    return is_admitted;
  }

  bool keeps(const CacheAccess& access) override {
    if (const auto line = unused_.extract(access.line)) deaths_[line.mapped()] = 0;
    return true;
  }

  void evicted(Address address) override {
    if (const auto line = unused_.extract(address)) ++deaths_[line.mapped()];
  }

 private:
  static constexpr unsigned kMostDeaths = 8;

  std::unordered_map<std::uint32_t, unsigned> deaths_;  // by instruction: its lines in a row that left unused
  std::unordered_map<Address, std::uint32_t> unused_;   // lines, and the instructions that brought them
  unsigned refusals_ = 0;
};

// The table fits in L1, but the stream pushes it out.
constexpr const char* kPattern = R"(
  float table[20480], stream[1 << 22], out[32];
  kernel mixed<<<1, 32>>> {
    float sum = 0;
    for (int k = 0; k < 30000; k++) {
      sum += table[hash(k) % 640 * 32 + threadIdx.x];
      for (int j = 0; j < 4; j++) sum += stream[(k * 4 + j) * 32 + threadIdx.x];
    }
    out[threadIdx.x] = sum;
  })";

}  // namespace

int main() try {
  add_admission_policy("predicted", [](const CacheShape&) { return std::make_unique<DeadLinePredictor>(); });
  for (const char* admission : {"all", "predicted"}) {
    Config config = load_config("v100");
    set_key(config, "l1.admission", admission);
    const Counters total = simulate(*open_pattern(kPattern, "mixed.pattern"), config).kernels.at(0).total;
    std::cout << admission << ": " << total.load_hits << " of " << total.load_sectors << " sectors hit in L1\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
