#include <gmock/gmock.h>

#include <set>

#include "sim/base/error.h"
#include "sim/model/occupancy.h"
#include "tests/model/script.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

const Site kBarrier = {.kind = Kind::Barrier};

struct BlockWatcher : Observer {
  std::map<std::uint32_t, std::multiset<std::uint64_t>> blocks_of_sm;

  void request(const RequestEvent& event) override { blocks_of_sm[event.sm].insert(event.block); }
};

auto placement(const std::string& grid, const std::string& settings) {
  BlockWatcher watcher;
  run_pattern("float a[1]; kernel k<<<" + grid + ", 1>>> { float x = a[0]; }", plain_gpu(settings), {},
              {.observers = {&watcher}});
  return watcher.blocks_of_sm;
}

TEST(Occupancy, TheScarcestResourceDecides) {
  const Config config = plain_gpu("sm.max_warps=64 sm.max_blocks=16 sm.registers=65536 shared.sizes=48KiB");
  const auto blocks = [&](const Launch& launch) {
    const Occupancy occupancy = occupancy_of(launch, config);
    return fmt::format("{} by {}", occupancy.blocks_per_sm, occupancy.limited_by);
  };
  EXPECT_EQ(blocks({.block = {256}}), "8 by warps");
  EXPECT_EQ(blocks({.block = {32}}), "16 by blocks");
  EXPECT_EQ(blocks({.block = {256}, .registers = 65}), "3 by registers");
  EXPECT_EQ(blocks({.block = {256}, .static_shared = 8 * kKiB, .dynamic_shared = 2 * kKiB}), "4 by shared memory");
}

TEST(Occupancy, SharedMemoryIsCarvedOutOfL1) {
  const Config config = plain_gpu("shared.in_l1=true shared.sizes=0,16KiB,64KiB,96KiB l1.size=128KiB");
  EXPECT_EQ(occupancy_of({.block = {1024}}, config).l1_size, 128 * kKiB);
  EXPECT_EQ(occupancy_of({.block = {1024}, .static_shared = 20 * kKiB}, config).l1_size, 64 * kKiB);
  EXPECT_EQ(occupancy_of({.block = {1024}, .carveout_percent = 10}, config).carveout, 16 * kKiB);
  EXPECT_EQ(occupancy_of({.block = {1024}}, changed(config, "l1.carveout=100KiB")).l1_size, 28 * kKiB);
}

TEST(Occupancy, ALaunchThatCannotRunIsRefusedWithTheReason) {
  const auto refusal = [](const Launch& launch) { return error_of([&] { occupancy_of(launch, plain_gpu()); }); };
  EXPECT_THAT(refusal({.block = {64}, .warp_size = 64}), HasSubstr("warps of 64 lanes"));
  EXPECT_THAT(refusal({.block = {4096}}), HasSubstr("4096 threads"));
  EXPECT_THAT(refusal({.block = {1024}, .registers = 128}), HasSubstr("128 registers"));
  EXPECT_THAT(refusal({.block = {32}, .dynamic_shared = kMiB}), HasSubstr("1MiB of shared memory"));
  EXPECT_THAT(error_of([] { occupancy_of({.block = {32}, .dynamic_shared = kMiB}, load_config("h100")); }),
              HasSubstr("an SM has 228KiB"));
}

TEST(Warps, IndependentLoadsOverlapAndDependentOnesDoNot) {
  const Record first = {.mask = 1};
  EXPECT_NEAR(Script().add(kLoad, first).add(kLoad, {.mask = 1, .base = 128}).run().cycles, 500, 20);
  EXPECT_NEAR(Script().add(kLoad, first).then(kLoad, 128).run().cycles, 1000, 20);
}

TEST(Warps, OneRunsWhileAnotherWaits) {
  Script script(4);
  for (std::uint32_t step = 0; step < 8; ++step) {
    script.add(kLoad, {.mask = 1, .base = 128 * step, .wait_memory = 1}, step % 4);
  }
  EXPECT_NEAR(script.run().cycles, 1000, 30);
}

TEST(Warps, OtherInstructionsTakeTime) {
  const KernelResult result = Script().add(kLoad, {.mask = 1, .before = 100}).run("sm.instruction_latency=6");
  EXPECT_NEAR(result.cycles, 600 + 500, 10);
  EXPECT_EQ(result.total.instructions, 101);
}

TEST(Warps, ABarrierHoldsThemForTheSlowest) {
  const auto cycles_with = [](const Site& barrier) {
    Script script(2);
    script.add(kLoad, {.mask = 1}).add(kBarrier, {.wait_memory = 1});
    return script.add(barrier, {}, 1).add(kLoad, {.mask = 1, .base = 128}, 1).run("sm.barrier_latency=0").cycles;
  };
  EXPECT_NEAR(cycles_with(kBarrier), 1000, 20);
  EXPECT_NEAR(cycles_with({.kind = Kind::BarrierArrive}), 500, 20);
}

TEST(Warps, ABarriersLatencyHoldsUpTheNextAccessButNotTheArithmeticBeforeIt) {
  const auto cycles_with = [](std::uint32_t instructions) {
    return Script()
        .add(kBarrier, {})
        .add(kLoad, {.mask = 1, .before = instructions})
        .run("sm.barrier_latency=300 sm.instruction_latency=2")
        .cycles;
  };
  EXPECT_NEAR(cycles_with(0), 300 + 500, 20);
  EXPECT_NEAR(cycles_with(100), 300 + 500, 20);
  EXPECT_NEAR(cycles_with(200), 400 + 500, 20);
}

TEST(Warps, EachArrivalAtABarrierTakesHalfATurnOfL1sPipeline) {
  Script script(8);
  for (std::uint32_t warp = 0; warp < 8; ++warp) script.add(kBarrier, {}, warp);
  EXPECT_NEAR(script.add(kLoad, {.mask = 1}).run("l1.request_interval=100").cycles, 8 * 50 + 500, 20);
}

TEST(Warps, ABarrierTakesItsArrivalsOneByOne) {
  Script script(8);
  for (std::uint32_t warp = 0; warp < 8; ++warp) script.add(kBarrier, {}, warp);
  EXPECT_NEAR(script.add(kLoad, {.mask = 1}).run("sm.barrier_interval=100").cycles, 8 * 100 + 500, 30);
}

TEST(Warps, OneThatHasEndedCountsAsArrived) {
  const KernelResult result = Script(2).add(kBarrier, {}).loads({0}).run();
  EXPECT_EQ(result.total.load_requests, 1);
  EXPECT_THAT(result.notes, testing::IsEmpty());
}

TEST(Warps, BarriersThatCannotCompleteAreOpenedWithANote) {
  const KernelResult result = Script(2).add(kBarrier, {.base = 1}).add(kBarrier, {.base = 2}, 1).loads({0}).run();
  EXPECT_EQ(result.total.load_requests, 1);
  EXPECT_THAT(result.notes, Contains(HasSubstr("barriers")));
}

TEST(Warps, FencesWaitForStoresAndWaitsForCopies) {
  EXPECT_NEAR(Script().then(kStore, 0).add({.kind = Kind::Fence}, {}).loads({128}).run().cycles, 200 + 500, 20);
  const auto cycles_leaving = [](std::uint32_t pending) {
    Script script;
    script.then({.kind = Kind::AsyncCopy, .space = Space::Global, .width = 16}, 0)
        .add({.kind = Kind::CommitCopies}, {});
    return script.add({.kind = Kind::WaitCopies}, {.operand = pending}).loads({128}).run().cycles;
  };
  EXPECT_NEAR(cycles_leaving(0), 1000, 20);
  EXPECT_NEAR(cycles_leaving(1), 500, 20);
}

TEST(Warps, ALoadWithNoActiveLaneMovesNothing) { EXPECT_EQ(Script().add(kLoad, {}).total().sectors(), 0); }

TEST(Warps, WhatIsNotModelledIsCountedAndNoted) {
  Script script;
  script.add({.kind = Kind::Unmodelled, .opcode = "SULD"}, {});
  EXPECT_THAT(script.run().notes, testing::ElementsAre(HasSubstr("SULD")));
}

TEST(Warps, TheNoteOnWhatIsNotModelledSaysThatItsListIsCut) {
  Script script;
  for (int number = 1; number <= 9; ++number)
    script.add({.kind = Kind::Unmodelled, .opcode = std::to_string(number)}, {});
  EXPECT_THAT(script.run().notes, testing::ElementsAre(HasSubstr("(9 in all): 1, 2, 3, 4, 5, 6, 7, 8 and others.")));
}

TEST(Warps, AHitLongAfterItsFillDoesNotWaitForIt) {
  Script script;
  script.loads({0});
  // A line keeps only 32 bits of the time of its fill.
  for (int pause = 0; pause < 12; ++pause) script.add({.kind = Kind::Fence}, {.before = 1U << 26U});
  EXPECT_NEAR(script.loads({0}).total("sm.instruction_latency=4").latency_cycles, 500 + 30, 2);
}

TEST(Blocks, WaitForAFreePlace) {
  const char* pattern = "float a[4096]; kernel k<<<4, 32>>> { float x = a[blockIdx.x * 32]; }";
  EXPECT_NEAR(run_plain(pattern, "sm.max_blocks=4").cycles, 500, 150);
  EXPECT_NEAR(run_plain(pattern, "sm.max_blocks=1 sm.block_latency=1000").cycles, 4 * 500 + 3 * 1000, 300);
}

TEST(Blocks, PlacementDecidesWhichShareAnSm) {
  using testing::ElementsAre;
  // Round robin gives each SM one block of each round, in any order.
  using testing::AllOf, testing::Ge, testing::Lt;
  EXPECT_THAT(placement("dim3(4, 4)", "sm.count=4 sm.placement=round_robin")[0],
              ElementsAre(Lt(4), AllOf(Ge(4), Lt(8)), AllOf(Ge(8), Lt(12)), Ge(12)));
  EXPECT_THAT(placement("dim3(4, 4)", "sm.count=4 sm.placement=neighbours")[0], ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(placement("dim3(4, 4)", "sm.count=4 sm.placement=tiled")[0], ElementsAre(0, 1, 4, 5));
}

TEST(Blocks, AnSmTakesOneInARoundSoNeighboursDoNotShareIt) {
  for (const auto& [sm, blocks] : placement("64", "sm.count=4 sm.max_blocks=2 gpu.dispatch_round=1000")) {
    ASSERT_EQ(blocks.size(), 16);
    for (const auto block : blocks) EXPECT_TRUE(block % 4 == 3 || std::ranges::count(blocks, block + 1) == 0) << block;
  }
}

TEST(Blocks, SmsDoNotStartTogether) {
  const auto cycles_with = [](const char* settings) { return run_plain("kernel k<<<8, 32>>> {}", settings).cycles; };
  const auto later = cycles_with("sm.count=8 gpu.start_spread=1000") - cycles_with("sm.count=8");
  EXPECT_GT(later, 500);
  EXPECT_LE(later, 1000);
}

TEST(Blocks, EachRunsOnceUnderEveryPlacement) {
  for (const char* kind : {"round_robin", "neighbours", "tiled"}) {
    for (const int run : {0, 1, 6, 1000}) {
      std::multiset<std::uint64_t> all;
      const auto settings = fmt::format("sm.count=3 sm.max_blocks=5 sm.placement={} sm.placement_run={}", kind, run);
      for (auto& entry : placement("dim3(7, 5, 3)", settings)) all.merge(entry.second);
      EXPECT_EQ(all.size(), 105) << settings;
      EXPECT_EQ(std::set(all.begin(), all.end()).size(), 105) << settings;
    }
  }
}

}  // namespace
}  // namespace warpline::test
