#include "sim/sampling/short_loops.h"

#include <gmock/gmock.h>

#include "sim/pattern/pattern.h"
#include "sim/sampling/sample.h"
#include "tests/support/simulation.h"

namespace warpline::test {
namespace {

using Defines = std::map<std::string, std::string>;

// Two loops in a row between a load and a store. The first walks SPAN rows of `in`, again and again.
constexpr const char* kTwoLoops = R"(
const int BLOCKS = 4;
const int TURNS = 2048;
const int SPAN = TURNS;
const int SLOPE = 0;
float first[BLOCKS * 64];
float in[SPAN * BLOCKS * 64];
float out[BLOCKS * 64];
kernel loops<<<BLOCKS, 64>>> {
  __shared__ float tile[64];
  int t = blockIdx.x * 64 + threadIdx.x;
  float sum = first[t];
  for (int i = 0; i < TURNS - SLOPE * blockIdx.x; i++) sum += in[i % SPAN * BLOCKS * 64 + t];
  for (int i = 0; i < TURNS / 2; i++) {
    tile[threadIdx.x] = sum;
    __syncthreads();
    sum += tile[63 - threadIdx.x];
    __syncthreads();
  }
  out[t] = sum;
})";

// Every block reads all of `table`, one sector a lane. One SM holds one block.
constexpr const char* kSharedTable = R"(
const int ROWS = 512;
const int TURNS = 1048576;
float table[ROWS * 256];
kernel sweep<<<6, 32>>> {
  float sum = 0;
  for (int i = 0; i < TURNS; i++) sum += table[i / (TURNS / ROWS) * 256 + threadIdx.x * 8];
})";

KernelPtr kernel_of(const char* pattern, const Defines& defines = {}) {
  const auto source = open_pattern(pattern, "test.pattern", {defines});
  for (;;) {
    if (const Event event = source->next().value(); std::holds_alternative<KernelPtr>(event)) {
      return std::get<KernelPtr>(event);
    }
  }
}

LoopCut cut_of(const Kernel& kernel) {
  const WarpSurvey survey = survey_warps(kernel, [](std::uint64_t) { return true; });
  return plan_loop_cut(survey, kernel.launch(), kernel.block_count(), 1);
}

struct WholeAndCut {
  KernelResult whole;
  KernelResult cut;
  std::uint64_t loads_simulated = 0;
};

WholeAndCut run_two_loops(const Defines& defines = {}) {
  const Config config = plain_gpu("gpu.launch_latency=5000");
  WholeAndCut runs = {run_pattern(kTwoLoops, config, defines).kernels.at(0)};
  RunOptions options;
  options.run_kernel = [&](Simulator& simulator, const KernelPtr& kernel) {
    return run_with_short_loops(*kernel, cut_of(*kernel), 5000, [&](const KernelPtr& part) {
      // As a progress line does, which must not change the counts.
      survey_warps(*part, [](std::uint64_t) { return true; });
      KernelResult result = simulator.run(*part);
      runs.loads_simulated += result.total.load_requests;
      return result;
    });
  };
  runs.cut = run_pattern(kTwoLoops, config, defines, options).kernels.at(0);
  return runs;
}

std::map<std::string, std::uint64_t> requests_by_array(const KernelResult& result) {
  std::map<std::string, std::uint64_t> requests;
  for (const ArrayResult& array : result.arrays) {
    requests[array.name] = array.counters.requests() + array.counters.shared_requests();
  }
  return requests;
}

double ratio_of(std::uint64_t estimate, std::uint64_t whole) {
  return static_cast<double>(estimate) / static_cast<double>(whole);
}

TEST(ShortLoops, ScaleEveryLoopAndCountWhatIsOutsideThemOnce) {
  const auto [whole, cut, loads_simulated] = run_two_loops();
  EXPECT_LT(loads_simulated * 8, whole.total.load_requests);
  EXPECT_EQ(requests_by_array(cut), requests_by_array(whole));
  EXPECT_EQ(cut.total.requests(), whole.total.requests());
  EXPECT_EQ(cut.total.shared_passes(), whole.total.shared_passes());
  EXPECT_EQ(cut.total.dram_read_sectors, whole.total.dram_read_sectors);
  EXPECT_NEAR(ratio_of(cut.cycles, whole.cycles), 1, 0.05);
  EXPECT_EQ(cut.notes, whole.notes);
}

TEST(ShortLoops, CountTheRequestsOfUnevenLoopsExactly) {
  const WholeAndCut runs = run_two_loops({{"SLOPE", "677"}});
  EXPECT_EQ(requests_by_array(runs.cut), requests_by_array(runs.whole));
}

TEST(ShortLoops, DoNotScaleUpTheFirstMissesOfDataThatIsReadAgain) {
  const WholeAndCut runs = run_two_loops({{"SPAN", "8"}});
  EXPECT_EQ(runs.cut.total.dram_read_sectors, runs.whole.total.dram_read_sectors);
}

TEST(ShortLoops, LeaveShortLoopsAndThoseWithNoKnownEndWhole) {
  EXPECT_FALSE(cut_of(*kernel_of(kTwoLoops, {{"TURNS", "128"}})).shortens());
  const KernelPtr kernel = kernel_of(kTwoLoops, {{"TURNS", "100000"}});
  const WarpSurvey unfinished = survey_warps(*kernel, [](std::uint64_t records) { return records < 100'000; });
  EXPECT_FALSE(plan_loop_cut(unfinished, kernel->launch(), kernel->block_count(), 1).shortens());
}

TEST(ShortLoops, AreNotUsedForASampleOfASetSize) {
  const KernelPtr kernel = kernel_of(kTwoLoops, {{"TURNS", "400000"}, {"SPAN", "8"}});
  EXPECT_TRUE(plan_sample(*kernel, plain_gpu()).loops.shortens());
  EXPECT_FALSE(plan_sample(*kernel, plain_gpu(), 2).samples());
}

TEST(ShortLoops, LetALaterWaveHitOnlyIfAWholeWaveFitsInL2) {
  const auto dram_reads = [](const char* rows) {
    const Config config = plain_gpu("sm.count=1 sm.max_blocks=1");
    RunOptions options;
    sample_kernels(options, config);
    const KernelResult result = run_pattern(kSharedTable, config, {{"ROWS", rows}}, options).kernels.at(0);
    EXPECT_THAT(result.notes,
                testing::Contains(testing::HasSubstr("2 of 6 blocks (33%) were simulated for about 1/4")));
    return result.total.dram_read_sectors;
  };
  // A row is 32 sectors, and L2 holds 1,024 rows.
  EXPECT_EQ(dram_reads("512"), 512U * 32);
  EXPECT_EQ(dram_reads("2048"), 6U * 2048 * 32);
}

}  // namespace
}  // namespace warpline::test
