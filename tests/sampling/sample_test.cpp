#include "sim/sampling/sample.h"

#include <gmock/gmock.h>

#include "sim/filter/warp_survey.h"
#include "sim/pattern/pattern.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;

// A wave is 8 blocks on plain_gpu(). With SLOPE, later blocks read more.
constexpr const char* kRamp = R"(
const int BLOCKS = 2000;
const int SLOPE = 0;
const int READS = 1;
float in[BLOCKS * 256];
float out[BLOCKS * 256];
kernel ramp<<<BLOCKS, 256>>> {
  int t = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
  for (int r = 0; r < READS + SLOPE * blockIdx.x / 100; r++) sum += in[t];
  out[t] = sum;
})";

KernelResult run_ramp(std::optional<std::uint64_t> sample, const std::map<std::string, std::string>& defines = {}) {
  const Config config = plain_gpu("l2.size=64KiB gpu.launch_latency=50000");
  RunOptions options;
  if (sample) sample_kernels(options, config, sample);
  return run_pattern(kRamp, config, defines, options).kernels.at(0);
}

KernelPtr ramp_kernel(const std::map<std::string, std::string>& defines) {
  const auto source = open_pattern(kRamp, "ramp.pattern", {defines});
  source->next();
  source->next();
  return std::get<KernelPtr>(source->next().value());
}

void expect_within(double share, std::uint64_t estimate, std::uint64_t whole) {
  EXPECT_NEAR(static_cast<double>(estimate), static_cast<double>(whole), share * static_cast<double>(whole));
}

TEST(Sample, TheTimeToFetchCodeIsNotScaledUp) {
  const auto kernel =
      std::make_shared<MemoryKernel>(Launch{.name = "long_code", .grid = {400}, .block = {32}, .code_size = 16 * kKiB});
  const std::uint32_t site = kernel->add_site({.pc = 16 * kKiB - 16, .kind = Kind::Exit});
  for (std::uint64_t block = 0; block < 400; ++block) kernel->add(block, 0, {.site = site, .before = 1000});
  const Config config = plain_gpu("sm.max_blocks=4 sm.code_bytes_per_cycle=0.1");
  RunOptions options;
  sample_kernels(options, config, 40);
  Simulator sampling(config);
  const KernelResult sampled = options.run_kernel(sampling, kernel), whole = Simulator(config).run(*kernel);
  ASSERT_TRUE(sampled.sampled);
  expect_within(0.05, sampled.cycles, whole.cycles);
  EXPECT_EQ(sampled.code_sectors, whole.code_sectors);
}

TEST(Sample, EstimatesAnEvenKernelAndCountsItsLaunchOnce) {
  const KernelResult whole = run_ramp({});
  const KernelResult sample = run_ramp(240);
  EXPECT_TRUE(sample.sampled);
  EXPECT_EQ(sample.blocks, 240U);
  EXPECT_EQ(sample.launch.grid, whole.launch.grid);
  EXPECT_THAT(sample.notes, testing::ElementsAre(HasSubstr("240 of 2,000 blocks (12%)")));
  EXPECT_EQ(sample.total.requests(), whole.total.requests());
  expect_within(0.05, sample.cycles, whole.cycles);
  expect_within(0.02, sample.total.dram_write_sectors, whole.total.dram_write_sectors);
  std::uint64_t of_arrays = 0;
  for (const ArrayResult& array : sample.arrays) of_arrays += array.counters.dram_write_sectors;
  EXPECT_EQ(sample.arrays.size(), 2U);
  expect_within(0.001, of_arrays, sample.total.dram_write_sectors);
}

TEST(Sample, FollowsWorkThatGrowsAlongTheGrid) {
  expect_within(0.05, run_ramp(240, {{"SLOPE", "1"}}).total.load_requests,
                run_ramp({}, {{"SLOPE", "1"}}).total.load_requests);
}

TEST(Sample, SaysWhenItsWarmUpIsTooShortToFillL2) {
  EXPECT_THAT(run_ramp(24).notes, testing::Contains(HasSubstr("did not fill L2")));
}

TEST(Sample, OfNoSetSizeWarmsUpUntilL2IsFull) {
  const Config config = plain_gpu("l2.size=4MiB");
  RunOptions options;
  // In place of the model: each block brings 256 bytes into L2.
  options.run_kernel = [&](Simulator& /*simulator*/, const KernelPtr& part) {
    return KernelResult{.blocks = part->block_count(),
                        .l2_size = config.l2.size,
                        .total = {.dram_read_sectors = 8 * part->block_count()}};
  };
  sample_kernels(options, config);
  const std::map<std::string, std::string> defines = {{"BLOCKS", "1000000"}, {"READS", "10"}};
  const KernelResult result = run_pattern(kRamp, config, defines, options).kernels.at(0);
  const SamplePlan plan = plan_sample(*ramp_kernel(defines), config);
  EXPECT_LT(plan.warm_up * 256, config.l2.size);
  EXPECT_GE((result.blocks - plan.windows * plan.window) * 256, config.l2.size);
  EXPECT_EQ(result.total.dram_read_sectors, 8'000'000U);
  EXPECT_EQ(result.notes.size(), 1U);
}

TEST(Sample, RunsAKernelOfFewBlocksWholeAndSaysSo) {
  const KernelResult result = run_ramp(1, {{"BLOCKS", "15"}});
  EXPECT_FALSE(result.sampled);
  EXPECT_EQ(result.total.load_requests, 15U * 8);
  EXPECT_THAT(result.notes, testing::ElementsAre(HasSubstr("too few (15)")));
}

TEST(Sample, OfAnySizeStaysInsideTheGrid) {
  for (std::uint64_t blocks = 1; blocks < 110; blocks += 6) {
    EXPECT_EQ(run_ramp(blocks, {{"BLOCKS", "99"}}).total.store_requests, 99U * 8) << blocks;
  }
}

TEST(Sample, TakesFewerBlocksTheLongerTheyAre) {
  const auto blocks = [](const char* reads) {
    return plan_sample(*ramp_kernel({{"BLOCKS", "4000000"}, {"READS", reads}}), plain_gpu()).blocks();
  };
  EXPECT_GT(blocks("1"), 100 * blocks("1000"));
  EXPECT_GE(blocks("1000"), 8U);
}

TEST(Sample, EveryFormOfTheReportSaysSo) {
  const Workspace workspace;
  workspace.write("ramp.pattern", kRamp);
  const std::string run = "warpline run ramp.pattern --set sm.count=2 --sample-blocks 64 ";
  EXPECT_THAT(workspace.shell(run).out, HasSubstr("estimated from 64 blocks"));
  EXPECT_THAT(workspace.shell(run + "--json").out, HasSubstr("\"sampled\": true"));
  EXPECT_THAT(workspace.shell(run + "--csv").out, HasSubstr("Sampled: 64 of 2,000 blocks"));
  EXPECT_THAT(workspace.shell(run + "--miss-classes").err, HasSubstr("need every block"));
}

TEST(WarpSurvey, FindsTheLengthOfABlockOrSaysThatItHasNot) {
  const KernelPtr kernel = ramp_kernel({{"BLOCKS", "3"}, {"READS", "500"}});
  const WarpSurvey whole = survey_warps(*kernel, [](std::uint64_t) { return true; });
  EXPECT_TRUE(whole.complete);
  EXPECT_EQ(whole.records_of_block, 8 * 502);
  const WarpSurvey cut = survey_warps(*kernel, [](std::uint64_t records) { return records < 1000; });
  EXPECT_FALSE(cut.complete);
  EXPECT_LT(cut.records_of_block, whole.records_of_block);
}

TEST(Progress, AOneWavePatternThatWouldTakeHoursSaysSoEarly) {
  const Workspace workspace;
  workspace.write("ramp.pattern", kRamp);
  // The program is ended as soon as it has warned.
  const Outcome outcome =
      workspace.shell("mkfifo err; timeout 60 " + program_path().string() +
                      " run ramp.pattern -D BLOCKS=1056 -D READS=100000000 2>err >/dev/null & head -n 1 err; kill $!");
  EXPECT_THAT(outcome.out, HasSubstr("will take at least"));
}

}  // namespace
}  // namespace warpline::test
