// What holds under any config: each key matters, sectors are conserved and runs repeat.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>
#include <set>

#include "sim/base/error.h"
#include "sim/config/keys.h"
#include "sim/model/cache_plan.h"
#include "tests/model/script.h"
#include "tests/support/simulation.h"
#include "tests/support/tables.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

// A little of everything that the model knows.
constexpr const char* kMedley = R"(
  float table[1024]; float4 wide[2048]; float big[65536]; float out[16384]; int bins[64];
  __constant__ float gains[1024];
  kernel medley<<<dim3(6, 4), 64>>> {
    __shared__ float tile[1100];
    __shared__ float4 quads[64];
    float spill[4];
    int t = (blockIdx.y * 6 + blockIdx.x) * 64 + threadIdx.x;
    float sum = table[threadIdx.x] + table[64 + threadIdx.x] + table[128 + threadIdx.x] + big[hash(t) % 65536];
    tile[threadIdx.x * 16] = sum;
    spill[t % 4] = sum;
    __syncthreads();
    float4 quad = quads[threadIdx.x / 2];
    for (int k = 0; k < 4; k++) {
      sum += table[k * 128 + threadIdx.x] + __ldg(&table[hash(t / 8 + k) % 1024]) + tile[threadIdx.x + k];
      out[t * 4 + k] = sum;
    }
    sum += gains[hash(t) % 1024] + gains[threadIdx.x % 4];
    wide[t] = quad + wide[t + 7];
    out[8192 + t * 5] = spill[t / 32 % 4] + tile[threadIdx.x * 2];
    atomicAdd(&bins[t % 48], 1);
    __shared__ int counts[8];
    atomicAdd(&counts[t % 8], 1);
  }
  kernel plain<<<8, 128>>> {
    int t = blockIdx.x * 128 + threadIdx.x;
    out[t] = table[t] + table[t / 2] + out[t * 4];
    for (int k = 0; k < 2; k++) out[4096 + t * 4 + k] = 0;
  })";

// Small and slow enough for every unit to be felt, and with every optional mechanism on.
Config busy_gpu() {
  return plain_gpu(
      "gpu.launch_latency=1000 sm.count=4 sm.clusters=2 sm.max_blocks=4 sm.registers=12288 sm.placement=neighbours "
      "shared.in_l1=true shared.sizes=0,8KiB,20KiB,24KiB,28KiB shared.reserved=256 l1.prefetcher=next_line "
      "l1.merge_entries=4 l1.read_merge_window=20 l1.outstanding=64 readonly.size=1KiB readonly.ways=2 "
      "crossbar.merge_entries=64 "
      "l2.size=64KiB l2.banks=4 l2.partitions=2 l2.replacement=random l2.prefetcher=next_line l2.persist_window=big "
      "dram.channels=2 dram.activate_ns=5 dram.write_batch=256 dram.turnaround_ns=10");
}

// Leaves out the sizes that a result only repeats from its config.
std::vector<std::pair<Counters, double>> outcome_on(const Config& config) {
  std::vector<std::pair<Counters, double>> outcome;
  for (const KernelResult& kernel : run_pattern(kMedley, config).kernels)
    outcome.emplace_back(kernel.total, kernel.seconds);
  // Patterns have no clusters or tensor cores.
  static const KernelPtr kPipeline = kernel_of_rows(pipeline_rows(1, 3, 2) + "0,1,load,0x1000000,,4,,,,,4,remote\n");
  if (config.sm.warp_size != 32 || config.sm.count * config.sm.max_blocks < 2) return outcome;
  const KernelResult pipeline = Simulator(config).run(*kPipeline);
  outcome.emplace_back(pipeline.total, pipeline.seconds);
  // Nor do they use every pipe.
  const InstructionMix mix{.before = 99, .cycles_before = 100, .uses = {9, 9, 9, 9, 9, 9, 9, 9, 9}, .jumps = 9};
  const KernelResult arithmetic =
      Simulator(config).run(Script().add({.kind = Kind::Exit, .mixes = {mix}}, {.before = 99, .mix = 1}).kernel());
  outcome.emplace_back(arithmetic.total, arithmetic.seconds);
  // Nor do they know their code.
  const KernelResult far_code =
      Simulator(config).run(Script(1, 8 * kKiB).add({.pc = 6 * kKiB, .kind = Kind::Exit}, {.before = 10}).kernel());
  outcome.emplace_back(far_code.total, far_code.seconds);
  // The medley has no prefetch, since the rules of conservation below leave those of L2 out.
  const KernelResult prefetch =
      Simulator(config).run(Script().then({.kind = Kind::Prefetch, .space = Space::Global, .width = 4}, 0).kernel());
  outcome.emplace_back(prefetch.total, prefetch.seconds);
  return outcome;
}

// Some are outside the key's range.
std::vector<std::string> values_to_try(const ConfigKey& key) {
  static const std::map<std::string, std::vector<std::string>> kTexts = {
      {"shared.sizes", {"8KiB"}}, {"l1.index_masks", {"1,2,4,8,16,32"}}, {"l2.persist_window", {"table"}}};
  if (key.type == KeyType::Switch) return {"true", "false"};
  if (key.type == KeyType::Choice) return key.choices();
  if (key.type == KeyType::Text) return kTexts.contains(key.name) ? kTexts.at(key.name) : std::vector<std::string>{};
  std::vector<std::string> values = {fmt::format("{}", key.least)};
  if (key.type == KeyType::Size) {
    values.insert(values.end(), {"8", "64", "512", "4KiB", "16KiB", "28KiB"});
  } else {
    values.insert(values.end(), {"0.3", "2", "3", "7", "40", "1000", "5000"});
  }
  return values;
}

bool try_to_set(Config& config, const ConfigKey& key, const std::string& value) {
  Config tried = config;
  if (error_of([&] { set_key(tried, key.name, value), validate(tried); }) != "no error") return false;
  config = tried;
  return true;
}

// The first rule of conservation that a kernel breaks, or nothing.
std::string leak_in(const KernelResult& kernel, const Config& config) {
  const Counters& total = kernel.total;
  const std::uint64_t l1_misses =
      total.load_sectors + total.local_load_sectors - total.load_hits - total.local_load_hits;
  const auto sum_of = [](const auto& rows) {
    Counters sum;
    for (const auto& row : rows) sum += row.counters;
    return std::tuple(sum.sectors(), sum.l2_sectors(), sum.dram_read_sectors - sum.dram_fill_sectors,
                      sum.shared_passes());
  };
  const bool fills_for_stores =
      config.l1.write_policy == L1WritePolicy::Back || config.l1.local_write_policy == L1WritePolicy::Back;
  const std::uint64_t l1_wants = l1_misses + total.l1_prefetch_sectors;
  const std::uint64_t l2_misses = total.l2_read_sectors - total.l2_read_hits + total.l2_atomic_sectors -
                                  total.l2_atomic_hits + total.l2_overfetch_sectors - total.fabric_read_hits;
  const std::uint64_t dram_reads = total.dram_read_sectors - total.dram_fill_sectors;
  const bool exact_l2 = config.l2.on() && config.l2.prefetcher == Prefetching::None;
  // Separate L2s pass their atomics on.
  const std::uint64_t passed =
      config.l2.on() && l2_plan(config).is_private() ? total.atomic_sectors + total.reduction_sectors : 0;
  const LevelCounters& l3 = total.levels[0];
  const std::uint64_t l3_misses =
      l3.read_sectors - l3.read_hits + l3.atomic_sectors - l3.atomic_hits + l3.overfetch_sectors;
  const std::pair<const char*, bool> rules[] = {
      {"instructions sum to the kernel", sum_of(kernel.sites) == sum_of(std::array{ArrayResult{.counters = total}})},
      {"arrays sum to the kernel", sum_of(kernel.arrays) == sum_of(kernel.sites)},
      {"L1 fills what it misses",
       fills_for_stores ? total.l1_fill_sectors >= l1_wants : total.l1_fill_sectors == l1_wants},
      {"L2 is asked for what L1 fills",
       !config.l2.on() || total.l2_read_sectors == total.l1_fill_sectors ||
           (config.crossbar.merge_entries > 0 && total.l2_read_sectors < total.l1_fill_sectors)},
      {"L2 gets what L1 writes",
       !config.l2.on() || total.l2_write_sectors + total.l2_atomic_sectors + passed == total.l1_write_sectors},
      {"DRAM reads what L2 misses", !exact_l2 || !config.levels.empty() || dram_reads == l2_misses ||
                                        (config.l1.merge_entries > 0 && dram_reads < l2_misses)},
      {"DRAM reads what a third level misses",
       config.levels.empty() || (dram_reads <= l3_misses && l3_misses <= total.dram_read_sectors)},
      {"with no L2, DRAM gets what L1 writes", config.l2.on() || total.dram_write_sectors == total.l1_write_sectors},
      {"the banks' ports carry all that the SMs ask of L2",
       !exact_l2 || std::reduce(kernel.bank_sectors.begin(), kernel.bank_sectors.end()) == total.l2_sectors() + passed},
      {"no more is used than moved", total.bytes_used() <= total.sectors() * kSectorBytes}};
  const auto* broken = std::ranges::find(rules, false, [](const auto& rule) { return rule.second; });
  return broken == std::end(rules) ? "" : broken->first;
}

std::string leak_on(const Config& config) {
  for (const KernelResult& kernel : run_pattern(kMedley, config).kernels) {
    if (std::string leak = leak_in(kernel, config); !leak.empty()) return leak;
  }
  return "";
}

TEST(EveryKey, CanChangeAResult) {
  const std::set<std::string> descriptions = {"gpu.name", "gpu.sources", "gpu.validation", "gpu.compute_capability"};
  // Some keys matter only beside certain values of others.
  const std::array bases = {
      busy_gpu(),
      changed(busy_gpu(),
              "sm.placement=round_robin sm.max_blocks=1 sm.count=8 l2.prefetcher=none l2.persist_window= "
              "l2.set_index=hash"),
      changed(busy_gpu(),
              "sm.max_blocks=32 sm.registers=4096 shared.headroom=4 shared.headroom_limit=28KiB dram.efficiency=0.8"),
      changed(busy_gpu(), "l2.partitions=1"),
      changed(busy_gpu(), "l1.set_index=polynomial l1.pooled_data=true tlb.entries=2 tlb.reach=4KiB sm.count=8"),
      changed(busy_gpu(), "l1.merge_entries=1 crossbar.write_bytes_per_cycle=2"),
      changed(busy_gpu(), "l2.atomic_interval=200 l2.bank_index=modulo")};
  std::array<decltype(outcome_on(bases[0])), bases.size()> outcomes;
  std::ranges::transform(bases, outcomes.begin(), outcome_on);
  for (const ConfigKey& key : config_keys()) {
    bool matters = descriptions.contains(key.name);
    for (std::size_t base = 0; base < bases.size(); ++base) {
      for (const std::string& value : values_to_try(key)) {
        Config config = bases[base];
        if (matters || !try_to_set(config, key, value) || value_text(key, config) == value_text(key, bases[base]))
          continue;
        error_of([&] { matters = outcome_on(config) != outcomes[base]; });
      }
    }
    EXPECT_TRUE(matters) << key.name << " changes nothing; if it should, extend kMedley or the bases";
  }
}

TEST(EveryKey, RunsWithEachOfItsChoices) {
  for (const ConfigKey& key : config_keys()) {
    if (key.type != KeyType::Choice && key.type != KeyType::Switch) continue;
    for (const std::string& value : values_to_try(key)) {
      const Config base = key.name == "l2.scope" ? changed(busy_gpu(), "l2.partitions=1") : busy_gpu();
      EXPECT_EQ(leak_on(changed(base, key.name + "=" + value)), "") << key.name << "=" << value;
    }
  }
}

// Such sizes stop other simulators: github.com/accel-sim/accel-sim-framework/issues/318.
TEST(EveryKey, CountsNeedNotBePowersOfTwo) {
  for (const char* settings : {"dram.channels=3", "dram.channels=5", "dram.channels=80", "l2.size=50MB l2.banks=24",
                               "l2.size=1747626 l2.ways=11 l2.banks=7", "l1.size=41000 l1.ways=3", "sm.count=13",
                               "shared.banks=17", "sm.warp_size=24", "l2.banks=1"}) {
    EXPECT_EQ(leak_on(changed(busy_gpu(), settings)), "") << settings;
  }
}

TEST(EveryKey, SetsRoundDownAndTheResultSaysSo) {
  const KernelResult result = run_plain(kMedley, "l1.size=5000 l1.ways=3 l2.size=100000 l2.ways=7");
  EXPECT_EQ(result.occupancy.l1_size, 13 * 3 * 128);
  EXPECT_EQ(result.l2_size, 111 * 7 * 128);
}

TEST(EveryPreset, ConservesSectorsAndRepeatsItself) {
  for (const std::string& name : preset_names()) {
    EXPECT_EQ(leak_on(load_config(name)), "") << name;
    EXPECT_EQ(outcome_on(load_config(name)), outcome_on(load_config(name))) << name;
  }
}

TEST(EveryKey, AnObserverChangesNothing) {
  Observer idle;
  const KernelResult watched = run_pattern(kMedley, busy_gpu(), {}, {.observers = {&idle}}).kernels.back();
  EXPECT_EQ(std::pair(watched.total, watched.seconds), outcome_on(busy_gpu()).at(1));
}

RC_GTEST_PROP(AnyConfig, ConservesSectorsOrRefusesTheLaunch, ()) {
  Config config = *rc::gen::arbitrary<bool>() ? busy_gpu() : plain_gpu("sm.count=3 l1.size=4KiB l2.size=32KiB");
  for (int change = 0; change < 12; ++change) {
    const ConfigKey& key = config_keys()[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, config_keys().size()))];
    if (const auto values = values_to_try(key); !values.empty()) try_to_set(config, key, *rc::gen::elementOf(values));
  }
  RC_LOG() << fmt::format("{}", fmt::join(config.changes, " "));
  std::string leak;
  const std::string error = error_of([&] { leak = leak_on(config); });
  RC_ASSERT(error == "no error" || error.find("cannot run on") != std::string::npos);
  RC_ASSERT(leak == std::string());
}

}  // namespace
}  // namespace warpline::test
