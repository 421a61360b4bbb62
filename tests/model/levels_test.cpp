#include <gmock/gmock.h>

#include "sim/config/config_json.h"
#include "sim/policy/admission.h"
#include "sim/policy/prefetcher.h"
#include "sim/policy/replacement.h"
#include "tests/model/script.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Each of four blocks reads the same 64 KiB, one after another in time.
constexpr const char* kSharedTable = R"(
  float table[16384], out[128];
  kernel k<<<4, 32>>> {
    float sum = 0;
    for (int k = 0; k < 512; k++) sum += table[(k + blockIdx.x * 128) % 512 * 32 + threadIdx.x];
    out[blockIdx.x * 32 + threadIdx.x] = sum;
  })";
constexpr const char* kClusterCache =
    "sm.count=4 sm.clusters=2 level.cluster.position=before_l2 level.cluster.scope=cluster level.cluster.size=128KiB "
    "level.cluster.latency=90";

TEST(AddedLevels, AClustersCacheFetchesEachLineOnceForItsSms) {
  const KernelResult result = run_plain(kSharedTable, kClusterCache);
  EXPECT_EQ(result.total.levels[0].read_sectors, 4 * 2048);
  EXPECT_EQ(result.total.levels[0].read_hits, 2 * 2048);
  EXPECT_EQ(result.total.l2_read_sectors, 2 * 2048);
  EXPECT_EQ(result.total.l2_write_sectors, 16);
  EXPECT_EQ(result.total.dram_read_sectors, 2048);
  EXPECT_THAT(level_names(result), ElementsAre("l1", "cluster", "l2", "dram"));
}

TEST(AddedLevels, AHitTakesTheLevelsLatencyAndAMissWhatItAdds) {
  const std::string l3 = "l1.size=0 l2.size=1KiB level.l3.size=1MiB level.l3.latency=350 level.l3.miss_latency=40";
  Script script;
  for (Address line = 0; line < 9; ++line) script.loads({line * 128});
  const std::uint64_t misses = script.total(l3).latency_cycles;
  EXPECT_EQ(misses, 9 * 540);
  EXPECT_EQ(script.loads({0}).total(l3).latency_cycles - misses, 350);
}

TEST(AddedLevels, SeparateL2sWriteBackWhenAKernelEndsAndLeaveAtomicsToTheLevelBehind) {
  const Config config = plain_gpu(
      "sm.count=2 sm.clusters=2 l2.scope=cluster level.l3.size=1MiB level.l3.latency=350 level.l3.write_policy=back");
  const RunResult run = run_pattern(
      "float a[64]; int n[1]; kernel w<<<2, 32>>> { a[blockIdx.x * 32 + threadIdx.x] = 1; if (threadIdx.x == 0) "
      "atomicAdd(n, 1); }"
      "kernel r<<<1, 32>>> { float x = a[threadIdx.x]; }",
      config);
  EXPECT_EQ(run.kernels[0].total.levels[0].write_sectors, 8);
  EXPECT_EQ(run.kernels[0].total.levels[0].atomic_sectors, 2);
  EXPECT_EQ(run.kernels[0].total.dram_write_sectors, 0);
  EXPECT_EQ(run.kernels[1].total.l2_read_hits, 0);
  EXPECT_EQ(run.kernels[1].total.levels[0].read_hits, 4);
}

TEST(AddedLevels, ASlowBankIsNamedAsTheLimit) {
  const KernelResult result =
      run_plain(kSharedTable, std::string(kClusterCache) + " level.cluster.banks=1 level.cluster.request_interval=900");
  EXPECT_EQ(describe_limit(result), "the busiest bank of cluster");
}

TEST(AddedLevels, AreCheckedAndSurviveBeingPrinted) {
  EXPECT_THAT(error_of([] { validate(plain_gpu("level.l3.size=1MiB")); }), HasSubstr("set level.l3.latency"));
  EXPECT_THAT(error_of([] { plain_gpu("level.size=1MiB"); }), HasSubstr("write it as level.l3.size"));
  EXPECT_THAT(error_of([] { plain_gpu("level.l3.sise=1MiB"); }), HasSubstr("the nearest is 'level.l3.size'"));
  const Workspace workspace;
  workspace.write("mine.json", workspace.warpline({"config", "mi300x"}).out);
  EXPECT_EQ(config_json(load_config(workspace.path("mine.json").string())), config_json(load_config("mi300x")));
}

TEST(AddedLevels, AppearInEveryReport) {
  const Workspace workspace;
  workspace.write("a.pattern", kSharedTable);
  const auto out = [&](const std::string& arguments) {
    return workspace.shell("warpline " + arguments + " --config mi300x").out;
  };
  EXPECT_THAT(out("run a.pattern --miss-curves --miss-classes --html a.html"),
              AllOf(HasSubstr("L3 256 MiB"), HasSubstr("\n  L3 "), HasSubstr("L3 size"), HasSubstr("L3 sectors"),
                    HasSubstr("from L3")));
  EXPECT_THAT(workspace.read("a.html"), HasSubstr(">L3<"));
  EXPECT_EQ(parse_json(out("run a.pattern --json"), "out")["kernels"][0]["levels"]["l3"]["read_sectors"], 4 * 2048);
  EXPECT_THAT(out("run a.pattern --csv"), HasSubstr("level.l3.read_hit_rate"));
  EXPECT_THAT(out("sweep a.pattern --vary level.l3.size=0,1MiB"), AllOf(HasSubstr("L3 hit"), HasSubstr("75.0%")));
  EXPECT_THAT(out("sweep a.pattern --vary level.l3.size=0,1MiB --csv"), HasSubstr("level.l3.read_hits"));
}

TEST(Admission, RefusedLinesPassTheCacheBy) {
  Script script;
  script.loads({0, 0, 0});
  EXPECT_EQ(script.total("l1.admission=second_miss").load_hits, 1);
  EXPECT_EQ(script.total("l1.size=0 l2.admission=second_miss").dram_read_sectors, 2);
  EXPECT_EQ(Script().then(kSectorStore, 0).total("l2.admission=reads").dram_write_sectors, 1);
}

TEST(Admission, AVictimCacheTakesWhatL1EvictsAndHandsItBack) {
  struct Victims : AdmissionPolicy {
    bool admits(const CacheAccess& access) override { return access.kind == AccessKind::Victim; }
    bool keeps(const CacheAccess& /*access*/) override { return false; }
  };
  add_admission_policy("victims", [](const CacheShape&) { return std::make_unique<Victims>(); });
  const Counters total = Script()
                             .loads({0, 128, 0, 128})
                             .total(
                                 "l1.size=128 l1.ways=1 level.v.position=before_l2 level.v.size=2KiB "
                                 "level.v.latency=50 level.v.takes_victims=true level.v.admission=victims");
  EXPECT_EQ(total.levels[0].victim_sectors, 3);
  EXPECT_EQ(total.levels[0].read_hits, 2);
  EXPECT_EQ(total.l2_read_sectors, 2);
}

TEST(Policies, SeeTheAddressTheInstructionAndTheRequester) {
  static std::vector<std::tuple<Address, Kind, std::uint32_t>> seen;
  struct Watcher : ReplacementPolicy {
    void looking_up(const CacheAccess& access) override {
      seen.emplace_back(access.line, access.site->kind, access.warp);
    }
    void filled(std::uint32_t /*set*/, std::uint32_t /*way*/) override {}
    void hit(std::uint32_t /*set*/, std::uint32_t /*way*/) override {}
    std::uint32_t victim(std::uint32_t /*set*/) override { return 0; }
  };
  add_replacement_policy("watcher", [](const CacheShape&) { return std::make_unique<Watcher>(); });
  Script(2)
      .add(kLoad, {.mask = 1, .base = 260})
      .add(kStore, {.mask = 1, .base = 512, .before = 50}, 1)
      .run("l2.replacement=watcher");
  EXPECT_THAT(seen, ElementsAre(std::tuple(256, Kind::Load, 0), std::tuple(512, Kind::Store, 1)));
}

TEST(Policies, AnAddedPrefetcherReachesEverySlice) {
  struct FarAhead : Prefetcher {
    void observe(const CacheAccess& read, bool /*missed*/, std::vector<Address>& lines) override {
      lines.push_back(read.line + 512);
    }
  };
  add_prefetcher("far_ahead", [](const CacheShape&, std::uint32_t) { return std::make_unique<FarAhead>(); });
  const Counters total = Script()
                             .loads({0, 512, 1024, 1536})
                             .total("l2.prefetcher=far_ahead l2.set_index=rotate l2.banks=8 dram.channels=8");
  EXPECT_EQ(total.l2_prefetch_useful, 3);
}

}  // namespace
}  // namespace warpline::test
