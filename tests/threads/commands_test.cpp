// Each command that starts threads. The inputs are small, so that ThreadSanitizer can run them, but have enough blocks
// that the engine shares its work out.
#include <gmock/gmock.h>

#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

constexpr const char* kScatterThenSum = R"(
float table[32768], out[32768];
int bins[64];
__constant__ float weights[8];
kernel scatter<<<64, 128>>> {
  __shared__ float tile[256];
  int t = blockIdx.x * 128 + threadIdx.x;
  tile[threadIdx.x * 2] = table[hash(t / 4) % 32768] * weights[t % 8];
  __syncthreads();
  out[t * 4] = tile[254 - threadIdx.x * 2];
}
kernel sum<<<64, 128>>> { atomicAdd(&bins[threadIdx.x % 64], out[blockIdx.x * 128 + threadIdx.x]); })";

class CommandsOnThreads : public testing::TestWithParam<const char*> {
 protected:
  Outcome run_with_jobs(const char* jobs) const {
    Outcome outcome = work_.shell(GetParam() + std::string(" --config small.json --json --jobs ") + jobs);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  Workspace work_;
};

TEST_P(CommandsOnThreads, PrintWhatOneThreadDoes) {
  work_.write("two.pattern", kScatterThenSum);
  work_.write("other.pattern", kScatterThenSum);
  work_.write("small.json", R"({"extends": "h100", "sm": {"count": 16}, "l2": {"size": "1MiB"}})");
  work_.write("counters.csv", "input,kernel,dram__sectors_read.sum\ntwo.pattern,sum,1000\nother.pattern,sum,1000\n");
  const std::string alone = run_with_jobs("1").out;
  EXPECT_THAT(alone, testing::HasSubstr("\"sum\""));
  EXPECT_EQ(run_with_jobs("4").out, alone);
}

INSTANTIATE_TEST_SUITE_P(
    Each, CommandsOnThreads,
    testing::Values("warpline convert two.pattern two.wlt && warpline run two.wlt",
                    "warpline convert two.pattern two.csv && warpline run two.csv --miss-classes",
                    "warpline run two.pattern --set l2.replacement=optimal --set sm.scheduler=gto",
                    "warpline run two.pattern --set l2.replacement=drrip --set l1.replacement=ship",
                    "warpline explain two.pattern", "warpline sweep two.pattern --vary l1.ways=2,4,8",
                    "warpline compare . counters.csv --kernel sum"));

}  // namespace
}  // namespace warpline::test
