// Fetching a kernel's code.
#include <gtest/gtest.h>

#include "sim/report/profiler_metrics.h"
#include "tests/model/script.h"

namespace warpline::test {
namespace {

constexpr std::string_view kFetching =
    "gpu.code_bytes_per_cycle=1e6 sm.code_bytes_per_cycle=4 sm.instruction_latency=1 ";

// Each warp runs through 16 KiB of code, and then `again` more times.
Script straight_code(std::uint32_t warps, int again = 0, Bytes known_size = 16 * kKiB) {
  Script script(warps, known_size);
  for (std::uint32_t warp = 0; warp < warps; ++warp) {
    for (int trip = 0; trip <= again; ++trip)
      script.add({.pc = 16 * kKiB - 16, .kind = Kind::Fence}, {.before = 1023}, warp);
  }
  return script;
}

TEST(Code, ComesAtItsOwnRateOnceForEachSm) {
  EXPECT_NEAR(straight_code(1).run(kFetching).cycles, 15 * 256, 10);
  EXPECT_NEAR(straight_code(4).run(kFetching).cycles, 15 * 256, 10);
  EXPECT_NEAR(straight_code(1, 1).run(kFetching).cycles, 15 * 256 + 1024, 10);
}

TEST(Code, CostsNothingWhereTheInputDoesNotKnowIt) {
  const KernelResult result = straight_code(1, 0, 0).run(kFetching);
  EXPECT_NEAR(result.cycles, 1024, 10);
  EXPECT_EQ(result.code_sectors, 0);
}

TEST(Code, BeyondWhatTheLaunchBringsComesFromDram) {
  const KernelResult result = straight_code(1).run(std::string(kFetching) + "gpu.code_prefetch=12KiB");
  EXPECT_NEAR(result.cycles, 15 * 256 + 4 * 500, 10);
  EXPECT_EQ(result.code_sectors, straight_code(1).run(kFetching).code_sectors);
}

TEST(Code, IsAmongTheProfilersDramReadsUntilL2HoldsIt) {
  Simulator simulator(plain_gpu());
  const Script script = straight_code(1);
  const auto dram_reads = [&] { return ncu_metrics(simulator.run(script.kernel())).at("dram__sectors_read.sum"); };
  EXPECT_EQ(dram_reads(), 512 + 80);
  EXPECT_EQ(dram_reads(), 0);
  simulator.empty_l2();
  EXPECT_EQ(dram_reads(), 512 + 80);
}

}  // namespace
}  // namespace warpline::test
