#include <gmock/gmock.h>

#include "tests/pattern/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Hip, TakesItsOwnNamesAndItsLaunch) {
  const Streams run = run_pattern(R"(#include "hip/hip_runtime.h"
    template <typename T, int STEP>
    __global__ void gather(T* out) {
      HIP_DYNAMIC_SHARED(T, staged)
      int t = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x;
      staged[__lane_id()] = __shfl_down(out[t * STEP], 1);
      __syncthreads();
      auto votes = __ballot(staged[0] > 0);
      out[t * sizeof votes + __AMDGCN_WAVEFRONT_SIZE] = __popcll(votes);
    }
    hipLaunchKernelGGL(HIP_KERNEL_NAME(gather<float, 3>), dim3(2), dim3(2), 256, 0, out);
    hipDeviceSynchronize();)",
                                  {.warp_size = 64});
  EXPECT_EQ(run.launches.at(0).dynamic_shared, 256U);
  EXPECT_THAT(run.accesses.at(0).offsets, ElementsAre(0, 12));
  EXPECT_EQ(run.accesses[0].site.line, 6U);
  EXPECT_THAT(run.accesses.back().offsets, ElementsAre((2 * 8 + 64) * 4, (3 * 8 + 64) * 4));
  EXPECT_THAT(run.launches[0].notes,
              AllOf(Contains(HasSubstr("HIP, but nvcc's rules")), Not(Contains(HasSubstr("was not found")))));
}

TEST(Hip, ALaunchMayHaveItsKernelInBrackets) {
  const Streams run = run_pattern(R"(template <typename T, int STEP>
    __global__ void spread(T* out) { out[threadIdx.x * STEP] = 0; }
    hipLaunchKernelGGL((spread<float, 3>), 1, 2, 0, 0, out);)");
  EXPECT_THAT(run.accesses.at(0).offsets, ElementsAre(0, 12));
}

TEST(Hip, HasAmdsStreamingAccessesAndIsNotSentToNvidiasTools) {
  const Streams run = run_pattern(R"(#include <hip/hip_runtime.h>
    __global__ void k(float* a) { __builtin_nontemporal_store(__builtin_nontemporal_load(a + 1), a); }
    k<<<1, 1>>>(a);)");
  ASSERT_EQ(run.accesses.size(), 2U);
  EXPECT_THAT(run.accesses[1].offsets, ElementsAre(0));
  for (const Step& step : run.accesses) EXPECT_EQ(step.site.priority, Priority::EvictFirst);
  EXPECT_THAT(run.launches.at(0).notes, Not(Contains(testing::ContainsRegex("resource-usage|warpline capture"))));
}

TEST(Hip, AFileForBothIsCudaUnlessItsNameSaysHip) {
  const std::string text = R"(#ifdef __HIPCC__
    #include <hip/hip_runtime.h>
    #define NAME for_hip
    #else
    #define NAME for_cuda
    #endif
    __global__ void NAME(int* p) { p[threadIdx.x] = 0; }
    NAME<<<1, 1>>>(p);)";
  const Workspace work;
  work.write("both.cu", text);
  work.write("both.hip", text);
  EXPECT_THAT(work.shell("warpline run both.cu").out, HasSubstr("for_cuda"));
  EXPECT_THAT(work.shell("warpline run both.hip").out, HasSubstr("for_hip"));
}

TEST(Hip, AProgramIsNotSentToNvccButAskedForALaunch) {
  const Workspace work;
  work.write("app.cpp", "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n");
  EXPECT_THAT(work.shell("warpline run app.cpp").err,
              AllOf(HasSubstr("app.cpp:2:17: 'k' is never launched"), HasSubstr("host code is not run"),
                    Not(HasSubstr("a main"))));
}

}  // namespace
}  // namespace warpline::test
