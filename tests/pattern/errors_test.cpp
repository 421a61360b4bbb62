#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/pattern/streams.h"
#include "tests/support/repeated.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST(PatternErrors, GiveThePlaceAndShowTheLine) {
  EXPECT_EQ(body_error("\ta[t] = 1 +;"),
            "test.pattern:4:12: expected a value before ';'\n   a[t] = 1 +;\n             ^");
  EXPECT_THAT(body_error("a[t] = 1\nb[t] = 1;"), StartsWith("test.pattern:4:9: expected ';'"));
}

TEST(PatternErrors, SuggestTheNearestName) {
  EXPECT_THAT(body_error("a[threadidx.x] = 1;"), AllOf(HasSubstr(":4:3: unknown name"), HasSubstr("'threadIdx'")));
  EXPECT_THAT(body_error("a[width] = 1;"), testing::Not(HasSubstr("did you mean")));
  EXPECT_THAT(body_error("flaot x = 1;"), HasSubstr("'float'"));
  EXPECT_THAT(body_error("__synthreads();"), HasSubstr("'__syncthreads'"));
  EXPECT_THAT(pattern_error("const int STRIDE = 1, N = 2; kernel k<<<1, 1>>> {}", {{{"strde", "2"}}}),
              HasSubstr("did you mean STRIDE?"));
}

TEST(PatternErrors, RefuseADefineThatDoesNotFit) {
  for (const char* value : {"5000000000", "2.5", "many", "1,024", ""}) {
    EXPECT_THAT(pattern_error("const int N = 2; kernel k<<<1, 1>>> {}", {{{"N", value}}}), HasSubstr("-D N=")) << value;
  }
  EXPECT_THAT(pattern_error("const int MIB = 1; char a[MIB * 1048576]; kernel k<<<1, 1>>> {}", {{{"MIB", "5000"}}}),
              HasSubstr("overflows an int"));
}

TEST(PatternErrors, RefuseDataAsAnIndexOrConditionWithBothRemedies) {
  for (const char* body :
       {"a[n[t]] = 1;", "if (a[t] > 0) a[0] = 1;", "a[0] = n[t] ? 1 : 2;", "while (n[0]) {}",
        "float f = 1; a[(int)f] = 1;", "int p = 0; for (int k = 0; k < 2; k++) { a[p] = 1; p = n[k]; }",
        "a[atomicAdd(&n[0], 1)] = 1;", "a[a[0]] = 1;"}) {
    EXPECT_THAT(
        pattern_error(fmt::format("int n[32]; float a[32]; kernel k<<<1, 32>>> {{ int t = threadIdx.x;\n{} }}", body)),
        AllOf(StartsWith("test.pattern:2:"), HasSubstr("give the array a formula"), HasSubstr("--compile")))
        << body;
  }
}

TEST(PatternErrors, NameTheArrayIndexAndThreadOutOfBounds) {
  EXPECT_THAT(body_error("a[t * 100] = 1;", 64),
              HasSubstr("index 4100 is out of bounds for 'a', which has 4096 elements, in thread 41 of block 0"));
  EXPECT_THAT(body_error("a[t - 1] = 1;"), HasSubstr("index -1 is out of bounds"));
  EXPECT_THAT(body_error("__shared__ int s[4][8]; s[0][t] = 1;"),
              HasSubstr("index 8 is out of bounds for a dimension of 's'"));
  EXPECT_THAT(body_error("extern __shared__ int s[]; s[0] = 1;"), HasSubstr("<<<grid, block, bytes>>>"));
  EXPECT_THAT(body_error("float r[2]; r[2] = 1;"), HasSubstr("index 2 is out of bounds for 'r'"));
  EXPECT_THAT(body_error("*(float4*)(a + 1) = 0;"), HasSubstr("misaligned"));
  EXPECT_EQ(body_error("if (t > 0) a[t - 1] = 1;"), "no error");
}

TEST(PatternErrors, ReportDivisionByZeroOnlyWhereItIsEvaluated) {
  EXPECT_THAT(body_error("a[0] = 9 / (t - 3);"), HasSubstr("division by zero in thread 3 of block 0"));
  EXPECT_THAT(pattern_error("const int N = 1 / 0;"), HasSubstr("division by zero"));
  EXPECT_EQ(body_error("if (t && 9 / t > 1) a[t ? 9 % t : 0] = 1; for (int k = 0; k < t; k++) a[9 / t] = 1;"),
            "no error");
}

TEST(PatternErrors, ReportABarrierThatRunningThreadsSkip) {
  EXPECT_THAT(body_error("if (t < 16) __syncthreads();"), HasSubstr(":4:13: thread 16 of block 0 skips this barrier"));
  EXPECT_THAT(body_error("if (t < 32) __syncthreads();", 64), HasSubstr("thread 32 of block 0 skips"));
  EXPECT_THAT(body_error("if (t >= 32) __syncthreads();", 64), HasSubstr("thread 0 of block 0 skips"));
  EXPECT_THAT(body_error("if (t < 16) __syncthreads(); a[t] = 1; return;"), HasSubstr("skips this barrier"));
}

TEST(PatternErrors, RefuseALaunchThatNoGpuCouldRun) {
  for (const char* sizes :
       {"0, 32", "1, 1025", "1, dim3(32, 32, 2)", "1, dim3(1, 1, 65)", "dim3(1, 65536), 1", "1L << 31, 1", "-1, 1"}) {
    EXPECT_THAT(pattern_error(fmt::format("kernel k<<<{}>>> {{}}", sizes)), HasSubstr("cannot launch")) << sizes;
  }
}

TEST(PatternLimits, StopLoopsThatDoNotEnd) {
  EXPECT_THAT(body_error("for (int k = 0; k < 8;) a[k] = 1;"), HasSubstr("never ends"));
  EXPECT_THAT(body_error("#pragma unroll 2\nfor (int k = 0; t < 8; k++) a[0] = 1;"), HasSubstr("never ends"));
  EXPECT_THAT(body_error("for (;;) a[t] = 1;"), HasSubstr("never ends"));
  // The steps that the branch skips count too, which makes this quick.
  EXPECT_THAT(body_error("for (int k = 0; k >= 0; k++) if (k < 0) {" + repeated("a[k] = 1;", 2000) + "}"),
              HasSubstr("without an access"));
}

TEST(PatternLimits, RefuseWhatIsTooDeepOrTooLarge) {
  EXPECT_THAT(body_error("t = " + repeated("(", 5000) + "1;"), HasSubstr("nested more than 200"));
  EXPECT_THAT(body_error(repeated("if (t) ", 5000) + ";"), HasSubstr("nested more than 200"));
  EXPECT_THAT(body_error("t = 1" + repeated(" + 1", 5000) + ";"), HasSubstr("more than 500 operators"));
  EXPECT_THAT(body_error("//" + std::string(70000, 'x')), HasSubstr("line is longer"));
  EXPECT_THAT(pattern_error("double a[1L << 60];"), HasSubstr("larger than"));
  EXPECT_THAT(pattern_error("int f(int x) { return f(x); } kernel k<<<1, 1>>> { f(1); }"), HasSubstr("recursion"));
  EXPECT_THAT(pattern_error(std::string("\xff\xfek\0r\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(pattern_error(""), HasSubstr("has no kernel"));
}

}  // namespace
}  // namespace warpline::test
