#include <gtest/gtest.h>

#include "sim/run/run_request.h"

namespace warpline {
namespace {

constexpr const char* kTwoKernels = R"(
const int BLOCKS = 1;
float a[BLOCKS * 32];
kernel first<<<BLOCKS, 32>>> { float x = a[blockIdx.x * 32 + threadIdx.x]; }
kernel second<<<BLOCKS, 32>>> { float x = a[blockIdx.x * 32 + threadIdx.x]; })";

RunResult run_two_kernels(RunRequest request, const RunHooks& hooks = {}) {
  request.config = load_config("h100");
  return run_request(request, open_pattern(kTwoKernels, "two.pattern", request.pattern_options()), hooks);
}

TEST(Core, RunsAPatternAsItsRequestSays) {
  const RunResult result = run_two_kernels({.defines = {{"BLOCKS", "5"}}, .kernel = "sec", .cold = true});
  ASSERT_EQ(result.kernels.size(), 1U);
  EXPECT_EQ(result.kernels[0].launch.name, "second");
  EXPECT_EQ(result.kernels[0].total.dram_read_sectors, 20U);
  EXPECT_TRUE(result.conditions.cold);
  EXPECT_EQ(result.conditions.kernel, "sec");
  EXPECT_EQ(result.conditions.defines.at("BLOCKS"), "5");
}

TEST(Core, GivesTheModelASampleAndWatchersTheWholeKernel) {
  std::uint64_t modelled = 0;
  std::uint64_t watched = 0;
  RunHooks hooks;
  hooks.in_place_of_model = [&](Simulator& simulator, const KernelPtr& part) {
    modelled += part->block_count();
    return simulator.run(*part);
  };
  hooks.add_watchers = [&](RunOptions& options) {
    options.run_kernel = [&, inner = options.run_kernel](Simulator& simulator, const KernelPtr& kernel) {
      watched += kernel->block_count();
      return inner(simulator, kernel);
    };
  };
  const RunResult result =
      run_two_kernels({.defines = {{"BLOCKS", "100000"}}, .kernel = "first", .sampling = Sampling{1}}, hooks);
  EXPECT_EQ(watched, 100'000U);
  EXPECT_LT(modelled, watched);
  EXPECT_EQ(modelled, result.kernels.at(0).blocks);
}

}  // namespace
}  // namespace warpline
