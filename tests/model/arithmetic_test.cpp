// Instructions between accesses: their pipes, their stalls, and the turns that warps take at them.
#include <gmock/gmock.h>

#include "sim/config/floor_plan.h"
#include "tests/model/script.h"

namespace warpline::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

InstructionMix all_on(Pipe pipe, std::uint32_t instructions = 99) {
  InstructionMix mix{.before = instructions, .cycles_before = instructions + 1};
  mix.uses[static_cast<std::size_t>(pipe)] = instructions + 1;
  return mix;
}

Site exit_after(const InstructionMix& mix) { return {.kind = Kind::Exit, .mixes = {mix}}; }

// Each warp runs 10,000 instructions.
KernelResult compute(const InstructionMix& mix, std::uint32_t warps, std::string_view settings = "") {
  Script script(warps);
  for (std::uint32_t warp = 0; warp < warps; ++warp) script.add(exit_after(mix), {.before = 9999, .mix = 1}, warp);
  return script.run(settings);
}

TEST(Arithmetic, ASlowPipeSetsThePaceAndIsNamed) {
  const KernelResult result = compute(all_on(Pipe::Double), 8, "pipes.double=8");
  EXPECT_NEAR(result.cycles, 8 * 10000 * 32 / 8.0, 1000);
  EXPECT_EQ(result.limit, Limit::Arithmetic);
  EXPECT_EQ(describe_limit(result), "double-precision arithmetic");
}

TEST(Arithmetic, PipesWorkSideBySide) {
  InstructionMix mix{.before = 99, .cycles_before = 100};
  mix.uses[static_cast<std::size_t>(Pipe::Integer)] = mix.uses[static_cast<std::size_t>(Pipe::Double)] = 50;
  const KernelResult result = compute(mix, 8);
  EXPECT_NEAR(result.cycles, 2 * 10000, 200);
  EXPECT_EQ(result.limit, Limit::Issue);
}

TEST(Arithmetic, StallsHoldUpOneWarpAndOtherWarpsFillThem) {
  const InstructionMix stalling{.before = 99, .cycles_before = 600};
  EXPECT_NEAR(compute(stalling, 1).cycles, 60000, 200);
  EXPECT_NEAR(compute(stalling, 16).cycles, 60000, 500);
  EXPECT_NEAR(compute(stalling, 32).cycles, 80000, 500);
}

TEST(Arithmetic, EachJumpAddsItsLatency) {
  EXPECT_NEAR(compute({.before = 99, .cycles_before = 200, .jumps = 10}, 1, "sm.jump_latency=10").cycles, 30000, 100);
}

TEST(Arithmetic, JumpsAndNarrowPipesTakeMoreOfTheScheduler) {
  InstructionMix mix{.before = 99, .cycles_before = 100, .jumps = 10};
  EXPECT_NEAR(compute(mix, 16, "sm.jump_interval=2").cycles, 4 * 12000, 300);
  mix.uses[static_cast<std::size_t>(Pipe::Integer)] = mix.uses[static_cast<std::size_t>(Pipe::Float)] = 40;
  EXPECT_NEAR(compute(mix, 16, "sm.jump_interval=2 sm.operand_interval=0.5").cycles, 4 * 14000, 300);
}

TEST(Arithmetic, WorkOfFirstWarpsIsSpreadOverTheSchedulers) {
  const auto cycles_of = [](std::uint32_t working_warps) {
    MemoryKernel kernel({.grid = {8 / working_warps}, .block = {128}});
    const std::uint32_t exit = kernel.add_site(exit_after(all_on(Pipe::Float)));
    for (std::uint64_t block = 0; block < kernel.block_count(); ++block) {
      for (std::uint32_t warp = 0; warp < working_warps; ++warp)
        kernel.add(block, warp, {.site = exit, .before = 9999, .mix = 1});
    }
    return static_cast<double>(Simulator(plain_gpu()).run(kernel).cycles);
  };
  EXPECT_NEAR(cycles_of(1), cycles_of(4), 200);
}

TEST(Arithmetic, AccessesWithNoLaneTakeL1sPipeline) {
  const KernelResult result = compute({.before = 99, .cycles_before = 100, .empty_accesses = 50}, 8);
  EXPECT_NEAR(result.utilization[static_cast<std::size_t>(Limit::L1)], 1, 0.01);
}

TEST(Arithmetic, ShufflesAndLoadsOfConstantsTakeL1sPipeline) {
  EXPECT_NEAR(compute(all_on(Pipe::Constant), 8, "pipes.constant=4").utilization[static_cast<std::size_t>(Limit::L1)],
              1, 0.01);
  EXPECT_NEAR(compute(all_on(Pipe::Shuffle), 8).utilization[static_cast<std::size_t>(Limit::L1)], 1, 0.01);
  EXPECT_EQ(compute(all_on(Pipe::Special), 8).utilization[static_cast<std::size_t>(Limit::L1)], 0);
}

TEST(Arithmetic, ARecordWithNoMixOrOneThatItsSiteLacksTakesTheMeanLatency) {
  for (const std::uint8_t mix : {0, 2}) {
    const Record record{.before = 1000, .mix = mix};
    EXPECT_NEAR(Script().add(exit_after(all_on(Pipe::Special)), record).run("sm.instruction_latency=5").cycles, 5000,
                5);
  }
}

TEST(Arithmetic, WorkThatNeedsALoadTakesItsPipeOnlyOnceTheDataIsThere) {
  Script script(8);
  for (std::uint32_t warp = 0; warp < 8; ++warp) {
    script.add(kLoad, {.mask = 1}, warp);
    script.add(exit_after(all_on(Pipe::Special)), {.after = 100, .wait_memory = 1, .mix = 1}, warp);
  }
  EXPECT_NEAR(script.run("dram.latency=5000").cycles, 5000 + 2 * 100 * 8, 50);
}

TEST(Arithmetic, ALongRunLetsAnotherWarpOfItsSchedulerGoOn) {
  Script script(2);
  script.add(exit_after(all_on(Pipe::Float)), {.before = 9999, .mix = 1}, 0);
  script.add(kLoad, {.mask = 1, .before = 3}, 1).add({.kind = Kind::Exit}, {.wait_memory = 1}, 1);
  EXPECT_NEAR(script.run("sm.schedulers=1 pipes.float=32 dram.latency=9000").cycles, 10000, 100);
}

TEST(Arithmetic, AnOlderBlockGoesFirstSoAYoungerOneHidesItsLoad) {
  const InstructionMix mix{.before = 99, .cycles_before = 100};
  Site load = kLoad;
  load.mixes = {mix};
  MemoryKernel kernel({.name = "k", .grid = {2}, .block = {32}});
  const std::uint32_t exit = kernel.add_site(exit_after(mix));
  kernel.add(0, 0, {.mask = 1, .site = kernel.add_site(load), .before = 9999, .mix = 1});
  kernel.add(0, 0, {.site = exit, .wait_memory = 1});
  kernel.add(1, 0, {.site = exit, .before = 9999, .mix = 1});
  // With equal turns, the load would start only when both runs had ended.
  EXPECT_NEAR(Simulator(plain_gpu("sm.count=1 sm.schedulers=1 dram.latency=9000")).run(kernel).cycles, 2 * 10000, 100);
}

TEST(Arithmetic, TheLastWaveIsSpreadOverTheSms) {
  MemoryKernel kernel({.name = "k", .grid = {12}, .block = {256}});
  kernel.add_site(exit_after({.before = 99, .cycles_before = 200}));
  for (std::uint32_t block = 0; block < 12; ++block) {
    // The first blocks of one SM are a little shorter.
    const std::uint32_t instructions = block < 8 && block % 2 == 0 ? 9500 : 10000;
    for (std::uint32_t warp = 0; warp < 8; ++warp) kernel.add(block, warp, {.before = instructions, .mix = 1});
  }
  EXPECT_NEAR(Simulator(plain_gpu("sm.count=2 sm.max_blocks=4")).run(kernel).cycles, 6 * 2 * 10000, 5000);
}

TEST(SharedAtomics, LanesThatEachAddOneToAWordAreCountedInOnePass) {
  const auto passes = [](const std::string& statement, std::string_view settings) {
    return run_plain(
               "int a[32]; kernel k<<<1, 32>>> { __shared__ int bins[64]; int t = threadIdx.x; " + statement + "}",
               settings)
        .total.shared_atomic_passes;
  };
  EXPECT_EQ(passes("atomicAdd(&bins[t / 8], 1);", "shared.counts_lanes=true"), 1);
  EXPECT_EQ(passes("atomicAdd(&bins[t / 16 * 32], 1);", "shared.counts_lanes=true"), 2);
  EXPECT_EQ(passes("atomicAdd(&bins[t / 8], 1);", "shared.counts_lanes=false"), 8);
  EXPECT_EQ(passes("atomicAdd(&bins[t / 8], 2);", "shared.counts_lanes=true"), 8);
  EXPECT_EQ(passes("a[t] = atomicAdd(&bins[t / 8], 1);", "shared.counts_lanes=true"), 8);
}

TEST(SharedAtomics, ASwapTakesTwoPassesAndLanesThatWillTryAgainTakeNoTurns) {
  const auto passes_of = [](const char* opcode) {
    const Site site = {.kind = Kind::Atomic, .space = Space::Shared, .width = 4, .opcode = opcode};
    return Script().add(site, {.mask = 0xf}).total().shared_passes();
  };
  EXPECT_EQ(passes_of("ATOMS.ADD"), 4);
  EXPECT_EQ(passes_of("ATOMS.CAS"), 8);
  EXPECT_EQ(passes_of("ATOMS.CAST.SPIN"), 2);
}

// Eight rows of 128 bytes, after `earlier` other records.
KernelResult copy_rows(Address pitch, unsigned earlier = 0, CacheLevel level = CacheLevel::L2Only) {
  const Site from{.kind = Kind::AsyncCopy, .space = Space::Global, .width = 16, .level = level};
  const Site to{.kind = Kind::Store, .space = Space::Shared, .width = 16};
  Script script;
  for (unsigned record = 0; record < earlier; ++record) script.add({.kind = Kind::CommitCopies}, {});
  for (const Address row : {0, 4}) {
    script.add(from, {.mask = first_lanes(32), .base = row * 128, .stride = 16});
    script.add(to, {.mask = first_lanes(32),
                    .base = row * pitch,
                    .stride = 16,
                    .row_stride = static_cast<std::int32_t>(pitch),
                    .row_shift = 3,
                    .continues = true});
  }
  return script.run();
}

TEST(AsyncCopies, ASectorThatIsBoundForTwoSharedSectorsIsReadTwice) {
  EXPECT_EQ(copy_rows(128).total.load_sectors, 32);
  EXPECT_EQ(copy_rows(160).total.load_sectors, 32);
  EXPECT_TRUE(copy_rows(160).notes.empty());
  const KernelResult padded = copy_rows(144);
  EXPECT_EQ(padded.total.load_requests, 2);
  EXPECT_EQ(padded.total.load_sectors, 36);
  EXPECT_EQ(padded.total.load_bytes_used, 1024);
  EXPECT_THAT(padded.notes, Contains(HasSubstr("read some sectors twice")));
}

TEST(AsyncCopies, AMisalignedLaneOrOneWithNoTargetLosesNoSector) {
  const auto sectors_read = [](Address source, LaneMask targets) {
    const Site from{.kind = Kind::AsyncCopy, .space = Space::Global, .width = 16, .level = CacheLevel::L2Only};
    Script script;
    script.add(from, {.mask = 0b11, .base = source, .stride = 128});
    script.add({.kind = Kind::Store, .space = Space::Shared, .width = 16},
               {.mask = targets, .stride = 16, .continues = true});
    return script.total().l2_read_sectors;
  };
  EXPECT_EQ(sectors_read(24, 0b11), 4);
  EXPECT_EQ(sectors_read(0, 0b01), 2);
}

TEST(AsyncCopies, ThroughL1TheyReadEachSectorOnce) {
  EXPECT_EQ(copy_rows(144, 0, CacheLevel::AllLevels).total.load_sectors, 32);
}

TEST(AsyncCopies, TheEndOfAChunkDoesNotPartACopyFromItsSharedSide) {
  for (unsigned earlier = Chunk::kFullRecords - 4; earlier <= Chunk::kFullRecords; ++earlier)
    EXPECT_EQ(copy_rows(144, earlier).total.load_sectors, 36) << earlier;
}

TEST(Clusters, HoldWholeUnitsOfSmsWithTheLargerOnesFirst) {
  const auto clusters = [](std::string_view settings) {
    const Config config = plain_gpu(settings);
    std::string numbers;
    for (std::uint32_t sm = 0; sm < config.sm.count; ++sm) numbers += std::to_string(cluster_of(config, sm));
    return numbers;
  };
  EXPECT_EQ(clusters("sm.count=10 sm.clusters=3 sm.cluster_unit=2"), "0000111122");
  EXPECT_EQ(clusters("sm.count=7 sm.clusters=3 sm.cluster_unit=2"), "0000112");
  EXPECT_EQ(clusters("sm.count=4 sm.clusters=3 sm.cluster_unit=2"), "0012");
}

}  // namespace
}  // namespace warpline::test
