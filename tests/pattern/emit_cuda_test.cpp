#include "sim/pattern/emit_cuda.h"

#include <gmock/gmock.h>

#include "sim/base/text.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string cuda_for(const std::string& body) {
  return pattern_to_cuda("float a[64]; float4 v[64]; kernel k<<<1, 32>>> { int t = threadIdx.x; " + body + " }", "p");
}

// The opcodes of the program's PTX statements, in order.
std::vector<std::string> ptx_opcodes(const std::string& program) {
  constexpr std::string_view kStart = "asm volatile(\"";
  std::vector<std::string> opcodes;
  for (const std::string_view line : split(program, '\n')) {
    if (trim(line).starts_with(kStart)) opcodes.emplace_back(split(trim(line).substr(kStart.size()), ' ')[0]);
  }
  return opcodes;
}

TEST(EmitCuda, WritesEachAccessAsOneInstructionOfItsWidthAndCacheOperator) {
  EXPECT_THAT(ptx_opcodes(cuda_for("__shared__ char s[32]; v[t] = __ldcg(&v[t]) + __ldg(&a[t]); s[t] = 1; "
                                   "atomicAdd(&a[0], 1); __stcs(&a[t], 1); prefetch_l2(&a[t]);")),
              ElementsAre("ld.global.cg.v4.u32", "ld.global.nc.u32", "st.global.v4.u32", "st.volatile.shared.u8",
                          "red.global.add.f32", "st.global.cs.u32", "prefetch.global.L2"));
}

TEST(EmitCuda, HidesEqualAddressesButNotAStencilsNeighbours) {
  EXPECT_THAT(cuda_for("v[0] = a[t] + a[t];"), HasSubstr("arguments.zero * 1"));
  EXPECT_THAT(cuda_for("v[0] = a[t] + a[t + 1];"), Not(HasSubstr("arguments.zero * 1")));
  EXPECT_THAT(cuda_for("for (int k = 0; k < 9; k++) a[t] = 1;"), HasSubstr("+= arguments.zero;"));
  EXPECT_THAT(cuda_for("for (int k = 0; k < 9; k++) a[k] = 1;"), Not(HasSubstr("+= arguments.zero;")));
}

TEST(EmitCuda, KeepsLoadedWordsThatNothingReads) {
  EXPECT_THAT(cuda_for("float4 x = v[t]; a[t] = x.x;"), HasSubstr("unread += "));
  EXPECT_THAT(cuda_for("v[0] = v[t];"), Not(HasSubstr("unread += ")));
}

TEST(EmitCuda, PlacesAndFillsTheArraysAndLaunchesInOrder) {
  const std::string program = pattern_to_cuda(
      "const int N = 4; char a[1]; int at[N] = i / 2; kernel first<<<N, 1>>> { a[0] = 1; } kernel second<<<1, 1, 99>>> "
      "{ at[0]; }",
      "p", {{{"N", "6"}}});
  EXPECT_THAT(program, AllOf(HasSubstr("fill<int>(memory + 2097152ULL, -0LL, 6LL"),
                             HasSubstr("<<<dim3(6, 1, 1), dim3(1, 1, 1), 0>>>"), HasSubstr("dim3(1, 1, 1), 99>>>"),
                             HasSubstr("__global__ void second(")));
  EXPECT_LT(program.find("launching first"), program.find("launching second"));
}

TEST(EmitCuda, RefusesWarpsThatCudaDoesNotHave) {
  EXPECT_THAT(error_of([] { pattern_to_cuda("kernel k<<<1, 1>>> {}", "p", {.warp_size = 64}); }),
              HasSubstr("32 lanes"));
}

}  // namespace
}  // namespace warpline::test
