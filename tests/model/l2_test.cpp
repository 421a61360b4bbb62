#include <gmock/gmock.h>

#include "tests/model/script.h"

namespace warpline::test {
namespace {

constexpr const char* kStream = R"(float4 a[32768];
  kernel stream<<<128, 256>>> { float4 x = a[blockIdx.x * 256 + threadIdx.x]; })";

TEST(L2, EachLevelAnswersInItsOwnLatency) {
  const auto latency_of_last = [](Script script) {
    const std::uint64_t before = script.total().latency_cycles;
    return script.then(kLoad, 0).total().latency_cycles - before;
  };
  EXPECT_NEAR(latency_of_last(Script()), 500, 1);
  EXPECT_NEAR(latency_of_last(Script().then(with(kLoad, CacheLevel::L2Only), 0)), 200, 1);
  EXPECT_NEAR(latency_of_last(Script().then(kLoad, 0)), 30, 1);
}

TEST(L2, AMissFetchesAsMuchAsTheGpuOrTheInstructionSays) {
  Script script;
  script.loads({0, 32});
  EXPECT_EQ(script.total("l2.fetch_size=32").l2_read_hits, 0);
  EXPECT_EQ(script.total("l2.fetch_size=64").l2_read_hits, 1);
  EXPECT_EQ(script.total("l2.fetch_size=128").dram_read_sectors, 4);
  Site greedy = kLoad;
  greedy.l2_fetch = 128;
  EXPECT_EQ(Script().then(greedy, 0).total("l2.fetch_size=32").l2_overfetch_sectors, 3);
}

TEST(L2, AnInstructionsFetchSizeRoundsDownToAPowerOfTwo) {
  for (const auto& [wish, sectors] : {std::pair{33, 1}, {48, 1}, {65, 2}, {96, 2}, {130, 4}, {65535, 4}}) {
    Site load = kLoad;
    load.l2_fetch = wish;
    EXPECT_EQ(Script().then(load, 0).total("l2.fetch_size=32").dram_read_sectors, sectors) << wish;
  }
}

TEST(L2, WriteBackHoldsStoresUntilTheirLineLeaves) {
  Script script;
  script.then(kSectorStore, 0).then(kSectorStore, 0);
  EXPECT_EQ(script.total("l2.write_policy=through").dram_write_sectors, 2);
  EXPECT_EQ(script.total("l2.write_policy=back").dram_write_sectors, 0);
  EXPECT_EQ(script.loads({128, 256}).total("l2.size=256 l2.ways=2").dram_write_sectors, 1);
}

TEST(L2, ASetKeepsOnlyItsShareOfDirtyLines) {
  Script script;
  for (Address line = 0; line < 4; ++line) script.then(kSectorStore, 128 * line);
  EXPECT_EQ(script.total("l2.size=512 l2.ways=4 l2.dirty_share=0.25").dram_write_sectors, 3);
}

TEST(L2, APartlyWrittenSectorIsReadOnlyIfStoresNeverCompleteIt) {
  const auto fills = [](Address words) {
    Script script;
    for (Address word = 0; word < words; ++word) script.then(kStore, 4 * word);
    return script.loads({128, 256}).total("l2.size=256 l2.ways=2").dram_fill_sectors;
  };
  EXPECT_EQ(fills(7), 1);
  EXPECT_EQ(fills(8), 0);
}

TEST(L2, AWriteBackIsChargedToItsStore) {
  const KernelResult result = Script().then(kSectorStore, 0).loads({128}).run("l2.size=128 l2.ways=1");
  ASSERT_EQ(result.sites.size(), 2);
  for (const SiteResult& site : result.sites) {
    EXPECT_EQ(site.counters.dram_write_sectors, site.site.kind == Kind::Store ? 1 : 0);
  }
}

TEST(L2, AtomicsOnOneAddressTakeTurns) {
  const Site add = {.kind = Kind::Reduction, .space = Space::Global, .width = 4};
  const KernelResult same = Script().add(add, {.mask = first_lanes(32)}).run("l2.atomic_interval=100");
  const KernelResult apart = Script().add(add, {.mask = first_lanes(32), .stride = 4}).run("l2.atomic_interval=100");
  EXPECT_EQ(same.total.l2_atomic_sectors, 32);
  EXPECT_EQ(apart.total.l2_atomic_sectors, 4);
  EXPECT_GT(same.cycles, apart.cycles + 2000);
}

TEST(L2, AnAtomicThatCrossesToItsHomeFetchesOnlyItsOwnSector) {
  const Site add = {.kind = Kind::Reduction, .space = Space::Global, .width = 4};
  const auto fetched = [](const Site& site) {
    return Script()
        .add(site, {.mask = first_lanes(32), .stride = 4096})
        .total("l2.partitions=2 l2.banks=2 l2.fetch_size=64");
  };
  const Counters atomics = fetched(add);
  EXPECT_GT(atomics.fabric_write_sectors, 0);
  EXPECT_EQ(atomics.dram_read_sectors, 64 - atomics.fabric_write_sectors);
  EXPECT_EQ(fetched(kLoad).dram_read_sectors, 64);
}

TEST(L2, APartlyWrittenSectorHoldsItsBankLonger) {
  const auto extra_cycles = [](const Site& store) {
    Script script;
    script.add(store, {.mask = first_lanes(32), .stride = 32});
    return script.run("l2.partial_interval=100").cycles - script.run().cycles;
  };
  EXPECT_EQ(extra_cycles(kSectorStore), 0);
  EXPECT_NEAR(extra_cycles(kStore), 3000, 250);
}

TEST(L2, AStrideOfAllBanksQueuesAtOne) {
  const std::string banks = "l2.banks=4 l2.bank_index=modulo l2.bank_interleave=128 l2.request_interval=100";
  const KernelResult spread = Script().add(kLoad, {.mask = first_lanes(32), .stride = 128}).run(banks);
  const KernelResult camped = Script().add(kLoad, {.mask = first_lanes(32), .stride = 512}).run(banks);
  EXPECT_THAT(spread.bank_sectors, testing::ElementsAre(8, 8, 8, 8));
  EXPECT_THAT(camped.bank_sectors, testing::ElementsAre(32, 0, 0, 0));
  EXPECT_NEAR(camped.cycles - spread.cycles, 24 * 100, 30);
  EXPECT_EQ(camped.limit, Limit::L2Bank);
}

TEST(L2, HalfOfAllReadsCrossToTheOtherPartitionAndLeaveACopy) {
  const RunResult run = run_pattern(std::string(kStream) +
                                        "kernel again<<<128, 256>>> {"
                                        "float4 x = a[blockIdx.x * 256 + threadIdx.x]; }",
                                    plain_gpu("l2.size=4MiB l2.partitions=2 l2.banks=2"));
  EXPECT_EQ(run.kernels[0].total.fabric_read_sectors, run.kernels[0].total.l2_read_sectors / 2);
  EXPECT_EQ(run.kernels[1].total.fabric_read_sectors, 0);
}

TEST(L2, SmsOfAClusterShareAReadInFlight) {
  const char* broadcast = "float a[32]; kernel k<<<4, 32>>> { float x = a[threadIdx.x]; }";
  EXPECT_EQ(run_plain(broadcast, "sm.count=4 crossbar.merge_entries=0").total.l2_read_sectors, 16);
  EXPECT_EQ(run_plain(broadcast, "sm.count=4 crossbar.merge_entries=8 crossbar.merge_limit=2").total.l2_read_sectors,
            8);
}

TEST(L2, AReadOnTheOtherPartitionDoesNotEndTheSharing) {
  // Blocks 0 and 1 share a cluster, and block 2 reads another sector of the line between them.
  MemoryKernel kernel({.name = "between", .grid = {4}, .block = {32}});
  const std::uint32_t site = kernel.add_site(kLoad);
  kernel.add(0, 0, {.mask = 1, .site = site});
  kernel.add(1, 0, {.mask = 1, .site = site, .before = 60});
  kernel.add(2, 0, {.mask = 1, .base = 32, .site = site, .before = 20});
  const auto reads = [&](const std::string& sides) {
    const Config config = plain_gpu(
        "sm.count=4 sm.clusters=2 crossbar.merge_entries=64 l2.partitions=2 l2.banks=2 l2.far_latency=0 "
        "l2.cluster_sides=" +
        sides);
    return Simulator(config).run(kernel).total.l2_read_sectors;
  };
  EXPECT_EQ(reads("0"), 3);
  EXPECT_EQ(reads("2"), 2);
}

TEST(L2, APersistingArrayOutlastsAStream) {
  const char* pattern = R"(float table[1024]; float rest[65536];
    kernel first<<<4, 256>>> { float x = table[blockIdx.x * 256 + threadIdx.x]; }
    kernel stream<<<256, 256>>> { float x = rest[blockIdx.x * 256 + threadIdx.x]; }
    kernel again<<<4, 256>>> { float x = table[blockIdx.x * 256 + threadIdx.x]; })";
  EXPECT_EQ(run_plain(pattern, "l2.size=32KiB").total.dram_read_sectors, 128);
  EXPECT_EQ(run_plain(pattern, "l2.size=32KiB l2.persist_window=table").total.dram_read_sectors, 0);
}

TEST(L2, ItsPrefetcherRaisesTheHitRateAndAddsNoReadsOfTheSms) {
  const Counters total = Script().loads({0, 128, 256, 384}).total("l2.prefetcher=next_line");
  EXPECT_EQ(total.l2_read_sectors, 4);
  EXPECT_EQ(total.l2_read_hits, 3);
  EXPECT_EQ(total.l2_prefetch_sectors, 16);
  EXPECT_EQ(total.l2_prefetch_useful, 3);
}

TEST(L2, ACopyFromTheHostLeavesItsDataThere) {
  Simulator simulator(plain_gpu());
  simulator.apply(MemoryCopy{Direction::HostToDevice, 0x1000, 0, 256});
  EXPECT_EQ(simulator.run(Script().loads({0x1000, 0x10fc, 0x1100}).kernel()).total.l2_read_hits, 2);
}

TEST(L2, CopiesFromTheHostLeaveFirstAndInTheirOrder) {
  const auto is_kept = [](Address address) {
    Simulator simulator(plain_gpu("l2.size=512 l2.ways=4"));
    simulator.run(Script().loads({0}).kernel());
    simulator.apply(MemoryCopy{Direction::HostToDevice, 0x1000, 0, 5 * Bytes{128}});
    return simulator.run(Script().loads({address}).kernel()).total.l2_read_hits == 1;
  };
  for (const Address address : {0, 0x1100, 0x1180, 0x1200}) EXPECT_TRUE(is_kept(address)) << address;
  for (const Address address : {0x1000, 0x1080}) EXPECT_FALSE(is_kept(address)) << address;
}

TEST(L2, AMemsetLeavesItsShareOfLinesDirty) {
  Simulator simulator(plain_gpu("l2.size=512 l2.ways=4 l2.dirty_share=0.5"));
  simulator.apply(MemorySet{0x1000, 512});
  const KernelResult result = simulator.run(Script().loads({0x1000, 0, 128, 256, 384}).kernel());
  EXPECT_EQ(result.total.l2_read_hits, 1);
  EXPECT_EQ(result.total.dram_write_sectors, 8);
  EXPECT_EQ(result.all_dirty_sectors, 0);
}

TEST(L2, SwitchedOffItPassesEverythingOnAndPerfectNothing) {
  Script script;
  script.loads({0, 0}).then(kSectorStore, 0);
  EXPECT_EQ(script.total("l1.size=0 l2.enabled=false").dram_sectors(), 3);
  EXPECT_EQ(script.total("l1.size=0 l2.size=0").dram_sectors(), 3);
  EXPECT_EQ(script.total("l1.size=0 l2.perfect=true").dram_sectors(), 0);
}

TEST(L2, ABulkCopyMovesTheSectorsOfItsRangePastL1) {
  const Counters total = Script().add({.kind = Kind::BulkLoad}, {.base = 16, .operand = 1024}).loads({64}).total();
  EXPECT_EQ(total.bulk_sectors, 40);
  EXPECT_EQ(total.load_hits, 0);
  EXPECT_EQ(total.l2_read_hits, 8);
}

TEST(Dram, ChannelsScaleTheBandwidth) {
  for (const int channels : {1, 3, 5}) {
    const KernelResult result =
        run_plain(kStream, "dram.channel_bandwidth=2 dram.channels=" + std::to_string(channels));
    EXPECT_NEAR(512.0 * kKiB / result.seconds / 2e9, channels, 0.03 * channels);
    EXPECT_EQ(result.limit, Limit::Dram);
  }
}

TEST(Dram, ScatteredReadsPayForARowEach) {
  const char* rows = "dram.interleave=1KiB dram.activate_ns=100";
  const KernelResult near = Script().add(kLoad, {.mask = first_lanes(32), .stride = 32}).run(rows);
  const KernelResult far = Script().add(kLoad, {.mask = first_lanes(32), .stride = 1024}).run(rows);
  EXPECT_EQ(near.total.dram_activations, 1);
  EXPECT_EQ(far.total.dram_activations, 32);
  EXPECT_NEAR(far.cycles - near.cycles, 31 * 100, 50);
}

}  // namespace
}  // namespace warpline::test
