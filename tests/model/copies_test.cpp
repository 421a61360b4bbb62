// Copy engines, barrier objects, tensor cores and clusters.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "sim/model/gangs.h"
#include "sim/report/json_report.h"
#include "sim/sampling/sample.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/simulation.h"
#include "tests/support/tables.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

KernelResult run_rows(const std::string& rows, std::string_view settings = "") {
  return Simulator(plain_gpu(settings)).run(*kernel_of_rows(rows));
}

Counters copy_of(std::string_view kind, std::string_view corner, std::string_view tensor) {
  return run_rows(fmt::format("0,0,tensor_{},0x100000,,,,,{},element=4 {}\n", kind, corner, tensor)).total;
}

double cycles_of(const std::string& rows, std::string_view settings = "") {
  return static_cast<double>(run_rows(rows, settings).cycles);
}

// These are the counts of an H100 (traces/validation/programs/boxes.cu).
TEST(Copies, MoveWholeSectorsOfEachRow) {
  EXPECT_EQ(copy_of("load", "0 0", "sizes=32x8 strides=128 box=32x2").bulk_load_sectors, 8);
  EXPECT_EQ(copy_of("load", "0 0", "sizes=32x8 strides=128 box=4x2").bulk_load_sectors, 2);
  EXPECT_EQ(copy_of("load", "0 0", "sizes=36x8 strides=144 box=32x2").bulk_load_sectors, 4 + 5);
  EXPECT_EQ(copy_of("store", "0 0", "sizes=260x8 strides=1040 box=256x2").bulk_store_sectors, 32 + 40);
  EXPECT_EQ(copy_of("store", "0 0", "sizes=64x8 strides=256 box=12x8").bulk_store_sectors, 17);
  EXPECT_EQ(copy_of("store", "0 0", "sizes=64x8 strides=256 box=12x8 swizzle=64").bulk_store_sectors, 16);
}

TEST(Copies, ThePiecesOfAMulticastHaveALeastSize) {
  const auto sectors_of_row = [](int column, int width) {
    return run_rows(fmt::format(",,launch,,,,,,,,,,,2,32,2\n0,0,tensor_load,0x100000,,,,3,{} 0,element=4 sizes=128x8 "
                                "strides=512 box={}x8\n",
                                column, width))
               .total.bulk_load_sectors /
           16.0;
  };
  EXPECT_EQ(sectors_of_row(0, 4), 2);
  EXPECT_EQ(sectors_of_row(0, 12), 2.5);
  EXPECT_EQ(sectors_of_row(4, 32), 6);
  EXPECT_EQ(sectors_of_row(16, 32), 4);
  EXPECT_EQ(sectors_of_row(-4, 32), 7);
}

TEST(Copies, AMulticastReadsAllThatItDelivers) {
  const Counters total =
      run_rows(
          ",,launch,,,,,,,,,,,2,32,2\n0,0,tensor_load,0x100000,,,,3,28 0,element=4 sizes=128x8 strides=512 box=4x8\n")
          .total;
  EXPECT_EQ(total.l2_read_sectors, 2 * 8);
}

TEST(Copies, MulticastsShareNoReadWithEachOther) {
  const auto reads_for = [](int receivers) {
    const std::string row =
        fmt::format("0,0,tensor_load,0x100000,,,,{},0 0,element=4 sizes=128x8 strides=512 box=32x1\n", receivers);
    return run_rows(",,launch,,,,,,,,,,,2,32,2\n" + row + row, "crossbar.merge_entries=64").total.l2_read_sectors;
  };
  EXPECT_EQ(reads_for(1), 4);
  EXPECT_EQ(reads_for(3), 8);
}

TEST(Copies, LoadTheirPaddingButDoNotStoreIt) {
  constexpr std::string_view kNarrow = "sizes=12x8 strides=144 box=32x2";
  const Counters loaded = copy_of("load", "0 0", kNarrow);
  EXPECT_EQ(loaded.bulk_load_sectors, 10);
  EXPECT_EQ(loaded.bulk_bytes_used, 96);
  EXPECT_EQ(copy_of("store", "0 0", kNarrow).bulk_store_sectors, 4);
  const Counters beyond = copy_of("load", "0 8", kNarrow);
  EXPECT_EQ(beyond.bulk_load_sectors, 8);
  EXPECT_EQ(beyond.l2_read_sectors, 8) << "from rows that stand in for them";
  EXPECT_EQ(beyond.bulk_bytes_used, 0);
  EXPECT_EQ(copy_of("reduction", "0 -2", kNarrow).l2_sectors(), 0);
}

TEST(Copies, OfPixelsRunThroughRowsAndImagesWithTheirOffsets) {
  // A window of 3 x 3 over images of 4 x 4: at its corner, the first row and column are padding.
  constexpr std::string_view kImages = "sizes=8x4x4x2 strides=32x128x512 box=8x1x1x1 pixels=32 lower=-1x-1 upper=-1x-1";
  EXPECT_EQ(copy_of("load", "0 -1 -1 0 0 0", kImages).bulk_bytes_used, 2 * 9 * 32);
  EXPECT_EQ(copy_of("load", "0 -1 -1 0 1 1", kImages).bulk_bytes_used, 2 * 16 * 32);
  EXPECT_EQ(copy_of("load", "0 -1 -1 1 1 1", kImages).bulk_bytes_used, 16 * 32);
}

TEST(Copies, CanBeBuiltInMemoryButNotWithoutASoundTensor) {
  const auto sectors = [](std::optional<TensorShape> tensor) {
    MemoryKernel kernel({.block = {32}});
    kernel.add_box(0, 0, {.site = kernel.add_site({.kind = Kind::TensorStore, .tensor = tensor})}, {{56}});
    return Simulator(plain_gpu()).run(kernel).total.bulk_store_sectors;
  };
  EXPECT_EQ(sectors(TensorShape{1, 4, {64}, {}, {32}}), 1);
  EXPECT_THAT(error_of([&] { sectors(std::nullopt); }), HasSubstr("it has no tensor"));
  EXPECT_THAT(error_of([&] { sectors(TensorShape{.rank = 6}); }), HasSubstr("1 to 5 dimensions"));
}

TEST(Copies, ReduceInL2AndPrefetchIntoIt) {
  constexpr std::string_view kLines = "sizes=32x8 strides=128 box=32x2";
  EXPECT_EQ(copy_of("reduction", "0 0", kLines).l2_atomic_sectors, 8);
  const Counters prefetched = copy_of("prefetch", "0 0", kLines);
  EXPECT_EQ(prefetched.dram_read_sectors, 8);
  EXPECT_EQ(prefetched.l1_fill_sectors + prefetched.bulk_load_sectors, 0);
}

TEST(Copies, OnAGpuWithoutAnEngineGetANote) {
  const std::string rows = "0,0,bulk_load,0x100000,,,,,,,128\n";
  EXPECT_THAT(run_rows(rows, "gpu.compute_capability=80").notes, ElementsAre(HasSubstr("has no copy engine")));
  EXPECT_THAT(run_rows(rows, "gpu.compute_capability=90").notes, IsEmpty());
}

TEST(Copies, RowsThatMeanNothingAreRefused) {
  EXPECT_THAT(error_of([] { run_rows("0,0,object_wait,8,\n"); }), HasSubstr("count of phases"));
  EXPECT_THAT(error_of([] { run_rows(",,launch,,,,,,,,,,,,32,0\n"); }), HasSubstr("a cluster has"));
  EXPECT_THAT(error_of([] { copy_of("load", "0", "sizes=32 box=8 swizzle=7"); }), HasSubstr("32, 64 or 128"));
}

TEST(Copies, TheEngineHasARateAndADepth) {
  const std::string rows = "0,0,bulk_load,0x100000,,,,,,,131072\n";
  const std::string free = "l2.perfect=true l2.bytes_per_cycle=4096 copy.bytes_per_cycle=4096 l1.outstanding=4096 ";
  EXPECT_NEAR(cycles_of(rows, free + "copy.request_interval=9") - cycles_of(rows, free + "copy.request_interval=4"),
              5 * 1024, 50);
  EXPECT_NEAR(cycles_of(rows, free + "copy.depth=8") / cycles_of(rows, free + "copy.depth=16"), 2, 0.1);
}

TEST(BarrierObjects, APhaseEndsOnlyWhenItsBytesHaveLanded) {
  const auto waited = [](std::string_view settings) {
    return run_rows(
               "0,0,object_init,8,1\n0,0,object_arrive,8,1,128\n0,0,bulk_load,0x1000,,,8,,,,128\n0,0,object_wait,8,1\n",
               settings)
        .total.object_wait_cycles;
  };
  EXPECT_EQ(waited("dram.latency=900") - waited("dram.latency=500"), 400);
}

TEST(BarrierObjects, ALateArrivalWaitsForCopiesOfLanesButItsWarpDoesNot) {
  const KernelResult result = run_rows(
      "0,0,async_copy,0x1000,,4\n0,0,object_arrive_later,8,1,\n0,0,object_arrive,16,1,\n"
      "0,1,object_wait,8,1,\n0,2,object_wait,16,1,\n");
  EXPECT_THAT(result.notes, IsEmpty());
  EXPECT_NEAR(result.total.object_wait_cycles, 500, 40);
}

TEST(BarrierObjects, ABlocksBarrierDoesNotWaitForCopiesThatTheyTrack) {
  const auto cycles = [](std::string_view tracking) {
    return cycles_of(fmt::format("0,0,async_copy,0x1000,,4\n{}0,0,barrier,0,,\n0,0,async_copy,0x9000,,4\n", tracking));
  };
  EXPECT_GT(cycles("") - cycles("0,0,object_arrive_later,8,1,\n"), 400);
}

TEST(BarrierObjects, AWarpThatLeavesIsNotAwaitedAgain) {
  const auto notes = [](std::string_view kind) {
    return run_rows(fmt::format("0,0,object_init,8,2\n0,0,{},8,1\n0,0,object_arrive,8,1\n0,0,object_arrive,8,1\n0,0,"
                                "object_wait,8,2\n",
                                kind))
        .notes;
  };
  EXPECT_THAT(notes("object_leave"), IsEmpty());
  EXPECT_THAT(notes("object_arrive"), ElementsAre(HasSubstr("could never end")));
}

// Both groups use one barrier for their 128 threads, which works only if neither's warps run apart.
TEST(Pipelines, TheFourWarpsOfAProductKeepInStep) {
  std::string rows;
  for (unsigned warp = 0; warp < 8; ++warp) {
    for (unsigned lap = 0; lap < 6; ++lap)
      rows += fmt::format("0,{0},barrier,0,128,,,,,,,,{1}\n0,{0},group_product,0,512,1,,,,,,,0\n", warp,
                          warp == 7 ? 500 : 0);
    rows += fmt::format("0,{},barrier,1,0,,,,,,,,0\n", warp);
  }
  EXPECT_THAT(run_rows(rows).notes, IsEmpty());
}

TEST(Pipelines, ProducersAndConsumersOverlapOnlyWithASecondStage) {
  const auto per_tile = [](unsigned stages) {
    const std::string settings = "sm.count=2 l2.perfect=true";
    return (cycles_of(pipeline_rows(1, 48, stages), settings) - cycles_of(pipeline_rows(1, 16, stages), settings)) / 32;
  };
  // A product takes 512 cycles, and its result 60 more.
  EXPECT_GT(per_tile(1), 1100);
  EXPECT_NEAR(per_tile(4), 572, 45);
}

TEST(Pipelines, AMulticastIsReadOnceAndLandsInBoth) {
  const KernelResult result = run_rows(pipeline_rows(3, 40, 4), "sm.count=4 sm.max_blocks=1 l2.perfect=true");
  EXPECT_THAT(result.notes, IsEmpty());
  EXPECT_EQ(result.total.l2_read_sectors, 6 * 40 * 128);
  EXPECT_EQ(result.total.bulk_load_sectors, 2 * result.total.l2_read_sectors);
  EXPECT_EQ(result.limit, Limit::TensorCores);
}

TEST(Pipelines, GiveTheSameResultWithAnyThreadsOrAnObserver) {
  const auto run = [kernel = kernel_of_rows(pipeline_rows(50, 6, 2))](const RunOptions& options) {
    MemorySource source({kernel});
    return run_json(simulate(source, changed(load_config("h100"), "sm.count=32 sm.max_blocks=2"), options));
  };
  Observer idle;
  const Json alone = run({});
  EXPECT_EQ(run({.jobs = 3}), alone);
  EXPECT_EQ(run({.observers = {&idle}, .jobs = 2}), alone);
}

TEST(Pipelines, AreSampledInWholeClusters) {
  MemorySource source({kernel_of_rows(pipeline_rows(41, 4, 2))});
  const Config config = plain_gpu("sm.count=5 sm.max_blocks=1");
  RunOptions options;
  sample_kernels(options, config, 20);
  const KernelResult result = simulate(source, config, options).kernels.at(0);
  EXPECT_THAT(result.notes, testing::Contains(HasSubstr("Sampled: 20 of 82 blocks")));
  EXPECT_EQ(result.total.bulk_load_sectors, 82 * 4 * 256);
}

TEST(Clusters, StartTogetherInOneGroupOfSms) {
  const Config config = load_config("h100");
  EXPECT_EQ(gang_sms({.grid = {264}, .cluster = {2}}, config, 1).size(), 132);
  const std::vector<std::uint32_t> sms = gang_sms({.grid = {264}, .cluster = {8}}, config, 1);
  EXPECT_EQ(std::set(sms.begin(), sms.end()).size(), 120) << "as on the card, whose loose SMs hold no eight";
  for (std::size_t first = 0; first < sms.size(); first += 8) EXPECT_EQ(sms[first + 7] - sms[first], 7);
  EXPECT_THAT(error_of([] { run_rows(pipeline_rows(1, 1, 1), "sm.max_blocks=1"); }),
              HasSubstr("its clusters have 2 blocks"));
}

TEST(Clusters, RunOnAGpuWithFewerSmsThanGroups) {
  Config config = load_config("h100");
  for (config.sm.count = 2; config.sm.count <= config.sm.clusters; ++config.sm.count)
    EXPECT_EQ(gang_sms({.grid = {264}, .cluster = {2}}, config, 1).size(), config.sm.count / 2 * 2);
}

TEST(Clusters, TheirBarrierWaitsForTheSlowestBlockThatIsThere) {
  // The blocks of a cluster lie one above the other, and block 3 is not in the table.
  const auto cycles = [](unsigned slow_block) {
    std::string rows = ",,launch,,,,,,,,,,,2x2,32,1x2\n";
    for (unsigned block = 0; block < 3; ++block) {
      rows += fmt::format("{0},0,cluster_arrive,,,,,,,,,,{1}\n{0},0,cluster_wait\n{0},0,exit,,,,,,,,,,{2}\n", block,
                          block == slow_block ? 1000 : 0, block == 0 ? 1000 : 0);
    }
    return cycles_of(rows, "sm.count=4");
  };
  EXPECT_NEAR(cycles(2), 8000, 400);
  EXPECT_NEAR(cycles(1), 4000, 400);
}

TEST(Clusters, AnotherBlocksMemoryPassesNoCache) {
  const std::string rows = "0,0,load,0x1000000,,4,,,,,4,remote\n";
  const KernelResult result = run_rows(rows, "shared.remote_latency=333");
  EXPECT_EQ(result.total.remote_sectors, 4);
  EXPECT_EQ(result.total.sectors() + result.total.shared_passes(), 0);
  EXPECT_NEAR(result.cycles, 333, 15);
}

}  // namespace
}  // namespace warpline::test
