#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/pattern/streams.h"

namespace warpline::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Arrays, StartOnSuccessiveTwoMiBBoundaries) {
  const Streams run = run_pattern("char a[1]; double b[262145]; int4 c[1L << 32]; kernel k<<<1, 1>>> {}");
  ASSERT_EQ(run.arrays.size(), 3);
  EXPECT_EQ(run.arrays[0].base % (2 * kMiB), 0);
  EXPECT_EQ(run.arrays[1].base - run.arrays[0].base, 2 * kMiB);
  EXPECT_EQ(run.arrays[2].base - run.arrays[1].base, 4 * kMiB);
  EXPECT_EQ(run.arrays[2].name, "c");
  EXPECT_EQ(run.arrays[2].size, 64 * kGiB);
}

TEST(Accesses, CarryTheirSourceAndStayAffine) {
  const Streams run = run_body("b[t] =\n a[2 *  t + 1];");
  const Step& load = run.accesses.at(0);
  EXPECT_EQ(load.site.file, "test.pattern");
  EXPECT_EQ(load.site.line, 5);
  EXPECT_EQ(load.site.text, "a[2 * t + 1]");
  EXPECT_EQ(load.site.array, "a");
  EXPECT_EQ(load.site.width, 4);
  EXPECT_EQ(load.record.layout, Layout::Affine);
  EXPECT_EQ(load.offsets, for_threads([](int t) { return 8 * t + 4; }));
  EXPECT_EQ(run.accesses.at(1).site.kind, Kind::Store);
  EXPECT_EQ(run.steps.back().site.kind, Kind::Exit);
}

TEST(Accesses, AreNeverMergedOrDropped) {
  EXPECT_THAT(run_body("a[t]; b[t] = a[t] + a[t]; b[t] += 1;").texts(),
              ElementsAre("a[t]", "a[t]", "a[t]", "b[t]", "b[t]", "b[t]"));
}

TEST(Accesses, HappenOnlyWhereCWouldEvaluateThem) {
  const Streams run = run_pattern(R"(int v[32] = i % 2; float a[32];
    kernel k<<<1, 32>>> { int t = threadIdx.x;
      if (t < 8 && v[t]) a[t] = 1;
      bool either = t >= 4 || v[t];
      float x = t < 2 ? a[0] : a[1];
      if (t > 99) a[t] = 1; })");
  EXPECT_THAT(run.masks(), ElementsAre(0xff, 0xaa, 0xf, 0x3, 0xfffffffc));
}

TEST(Integers, FollowTheConversionsOfC) {
  EXPECT_EQ(values_of("(t - 16) / 3"), for_threads([](int t) { return (t - 16) / 3; }));
  EXPECT_EQ(values_of("(t - 16) % 4"), for_threads([](int t) { return (t - 16) % 4; }));
  EXPECT_EQ(values_of("threadIdx.x - 16"), for_threads([](unsigned t) { return t - 16; }));
  EXPECT_EQ(values_of("t - 16 < 4u"), for_threads([](int t) { return t >= 16 && t < 20; }));
  EXPECT_EQ(values_of("(char)(t * 9)"), for_threads([](int t) { return static_cast<signed char>(t * 9); }));
  EXPECT_EQ(values_of("(unsigned short)-t"), for_threads([](int t) { return static_cast<unsigned short>(-t); }));
  EXPECT_EQ(values_of("1 + 2 * t << 1 | 1"), for_threads([](int t) { return (1 + 2 * t) << 1 | 1; }));
  EXPECT_EQ(values_of("0x10 + 010 + 0b11 + 1'000 + 'a'")[0], 16 + 8 + 3 + 1000 + 97);
}

TEST(Integers, HashIsTheFinaliserOfMurmur3Halved) { EXPECT_EQ(values_of("hash(t)")[1], 0x514e28b7 >> 1); }

TEST(Integers, HaveTheBitFunctionsOfCuda) {
  EXPECT_EQ(values_of("__popc(t) + 10 * __ffs(t) + 100 * __clz(t)")[12], 2 + 30 + 2800);
  EXPECT_EQ(values_of("__brev(t) >> 27")[3], 24);
  EXPECT_EQ(values_of("abs(t - 9) + min(t, 3) + max(t, 7)")[5], 4 + 3 + 7);
}

TEST(Control, LanesDivergeAndMeetAgain) {
  EXPECT_THAT(run_body("if (t < 4) a[t] = 1; else if (t < 8) b[t] = 1; a[0] = 1;").masks(),
              ElementsAre(0xf, 0xf0, 0xffffffff));
  EXPECT_THAT(run_body("for (int k = t; k < 3; k++) a[k] = 1; b[0] = 1;").masks(), ElementsAre(7, 3, 1, 0xffffffff));
  EXPECT_THAT(run_body("if (t >= 2) return; a[t] = 1;").masks(), ElementsAre(3));
}

TEST(Control, JumpsAffectOnlyTheirOwnLanes) {
  const auto expected = for_threads([](int t) {
    int sum = 0;
    for (int k = 0; k < 20; k++) {
      if (k % 3 == t % 3) continue;
      for (int j = 0;; j++) {
        if (j > k % 4) break;
        sum += j + k;
      }
      if (sum > 5 * t) break;
    }
    return sum;
  });
  EXPECT_EQ(values_of("sum", R"(int sum = 0;
    for (int k = 0; k < 20; k++) {
      if (k % 3 == t % 3) continue;
      for (int j = 0;; j++) { if (j > k % 4) break; sum += j + k; }
      if (sum > 5 * t) break;
    })"),
            expected);
}

TEST(Control, VariablesKeepTheirValuesThroughSwapsAndEarlyExits) {
  EXPECT_EQ(values_of("x", "int x = 0, y = 1, n = t; while (n-- > 0) { int z = x + y; x = y; y = z; }")[10], 55);
  EXPECT_EQ(values_of("n", "int n = 0; do n += 3; while (n < t);"),
            for_threads([](int t) { return t == 0 ? 3 : (t + 2) / 3 * 3; }));
}

TEST(Control, SwitchFallsThroughUntilABreak) {
  EXPECT_EQ(
      values_of("x", "int x = 0; switch (t) { case 0: x += 1; case 1: x += 2; break; default: x = 9; case 3: x++; }"),
      for_threads([](int t) {
        return t == 0 ? 3 : t == 1 ? 2 : t == 3 ? 1 : 10;
      }));
}

TEST(Threads, AreNumberedWithXFastestInAnyBlockShape) {
  for (const Dim3 block : {Dim3{4, 16, 1}, Dim3{1, 40, 1}, Dim3{5, 3, 3}, Dim3{8, 2, 3}, Dim3{48, 2, 1}}) {
    const Streams run =
        run_pattern(fmt::format("char a[1 << 30]; kernel k<<<dim3(2, 2), dim3({}, {}, {})>>> {{"
                                "a[threadIdx.x + 100 * threadIdx.y + 10000 * threadIdx.z + 1000000 * (blockIdx.y * "
                                "gridDim.x + blockIdx.x)] = 1; }}",
                                block.x, block.y, block.z));
    std::vector<std::int64_t> offsets;
    for (const Step& step : run.accesses) offsets.insert(offsets.end(), step.offsets.begin(), step.offsets.end());
    const auto offset_of = [&](unsigned n) {
      return n % block.x + 100 * (n / block.x % block.y) + 10000 * (n / block.x / block.y % block.z) +
             1000000 * (n / block.count());
    };
    EXPECT_EQ(offsets, for_threads(offset_of, 4 * block.count()));
  }
}

TEST(Threads, FormWarpsOfAnyWidth) {
  const Streams run =
      run_pattern("char a[8192]; kernel k<<<1, 100>>> { a[(threadIdx.x ^ 1) * warpSize] = 1; }", {.warp_size = 64});
  EXPECT_THAT(run.masks(), ElementsAre(~LaneMask{0}, first_lanes(36)));
  EXPECT_EQ(run.accesses[0].offsets, for_threads([](int t) { return (t ^ 1) * 64; }, 64));
}

TEST(Formulas, GiveLoadsTheirValues) {
  EXPECT_EQ(values_of("p", "int p = t; for (int k = 0; k < 3; k++) p = next[p];", "int next[100] = (i + 30) % 100;"),
            for_threads([](int t) { return (t + 90) % 100; }));
  EXPECT_EQ(values_of("m[t / 8][t % 8]", "", "char m[4][8] = i ? 400 / i : 0;"),
            for_threads([](int t) { return static_cast<signed char>(t != 0 ? 400 / t : 0); }));
  EXPECT_EQ(values_of("list[t % 4]", "", "int list[4] = {7, -2, 5};"), for_threads([](int t) {
              return std::array{7, -2, 5, 0}[t % 4];
            }));
}

TEST(Formulas, OutlastAStoreWithAWarning) {
  const Streams run = run_pattern("int v[8] = 3; char a[8]; kernel k<<<1, 1>>> { v[0] = 5; a[v[0]] = 1; }");
  EXPECT_THAT(run.accesses.back().offsets, ElementsAre(3));
  EXPECT_THAT(run.launches[0].notes, Contains(HasSubstr("writes to 'v'")));
}

TEST(Data, MayReplaceAnIndexThatIsNoLongerNeeded) {
  EXPECT_EQ(run_pattern("int a[32]; kernel k<<<1, 32>>> { int v = threadIdx.x; v = a[v]; a[0] = v; }").accesses.size(),
            2);
}

TEST(SharedMemory, IsLaidOutInOrderWithTheDynamicPartLast) {
  const Streams run = run_pattern(R"(kernel k<<<1, 1, 64>>> {
    extern __shared__ int rest[]; __shared__ char flag; __shared__ double tile[2][3];
    flag = 1; tile[1][2] = 1; rest[1] = 1; })");
  EXPECT_EQ(run.launches[0].static_shared, 64);
  EXPECT_EQ(run.launches[0].dynamic_shared, 64);
  EXPECT_EQ(run.accesses[1].site.space, Space::Shared);
  EXPECT_THAT(run.accesses[1].offsets, ElementsAre(8 + 5 * 8));
  EXPECT_THAT(run.accesses[2].offsets, ElementsAre(68));
}

TEST(Barriers, CountThreadsThatReturnedAsArrived) {
  EXPECT_EQ(body_error("if (t >= 40) return; __syncthreads(); a[t] = 1;", 128), "no error");
  EXPECT_EQ(body_error("if (t < 8) __syncthreads(); else return; a[t] = 1;"), "no error");
}

TEST(PrivateArrays, AreInLocalMemoryUnlessEveryIndexIsConstant) {
  EXPECT_THAT(run_body("int r[2]; r[0] = t; r[1] = 1; a[r[0] + r[1]] = 1;").texts(), ElementsAre("a[r[0] + r[1]]"));
  const Streams run = run_body("float r[4]; r[1] = 1; a[t] = r[t % 4];");
  ASSERT_EQ(run.accesses.size(), 3);
  EXPECT_EQ(run.accesses[0].site.space, Space::Local);
  EXPECT_EQ(run.accesses[1].offsets, for_threads([](int t) { return t % 4 * 4; }));
  EXPECT_EQ(run_body("float r[4];\n#pragma unroll\nfor (int k = 0; k < 4; k++) r[k] = 1;").accesses.size(), 0);
}

TEST(ConstantMemory, IsReadAsInATrace) {
  const Streams run = run_pattern("__constant__ float w[4]; float a[1]; kernel k<<<1, 1>>> { a[0] = w[2]; }");
  EXPECT_EQ(run.steps[0].site.kind, Kind::Load);
  EXPECT_EQ(run.steps[0].site.space, Space::Constant);
  EXPECT_EQ(run.steps[1].record.wait_memory, 1);
}

TEST(Intrinsics, SetTheKindLevelAndPriorityOfTheirSites) {
  const auto site_of = [](const char* body) { return run_body(body).accesses.at(0).site; };
  EXPECT_EQ(site_of("__ldca(&a[t]);").level, CacheLevel::AllLevels);
  EXPECT_EQ(site_of("__ldcg(&a[t]);").level, CacheLevel::L2Only);
  EXPECT_EQ(site_of("__ldg(a + t);").level, CacheLevel::ReadOnly);
  EXPECT_EQ(site_of("__ldcs(&a[t]);").priority, Priority::EvictFirst);
  EXPECT_EQ(site_of("__stwt(&a[t], 1);").level, CacheLevel::WriteThrough);
  EXPECT_EQ(site_of("__stcg(&a[t], 1);").kind, Kind::Store);
  EXPECT_EQ(site_of("prefetch_l1(&a[t]);").kind, Kind::Prefetch);
  EXPECT_EQ(site_of("prefetch_l2(&a[t]);").level, CacheLevel::L2Only);
  EXPECT_EQ(site_of("atomicAdd(&a[t], 1);").kind, Kind::Reduction);
  EXPECT_EQ(site_of("b[t] = atomicAdd(&a[t], 1);").kind, Kind::Atomic);
  EXPECT_EQ(site_of("atomicExch(&a[t], 1);").kind, Kind::Atomic);
}

TEST(Kernels, RunInFileOrderAndOutliveTheirSource) {
  std::vector<KernelPtr> kernels;
  for (const auto source = open_pattern("kernel one<<<2, 1>>> {} kernel two<<<3, 1>>> {}", "p");
       const auto event = source->next();) {
    kernels.push_back(std::get<KernelPtr>(*event));
  }
  EXPECT_EQ(kernels.at(0)->launch().name, "one");
  int chunks = 0;
  for_each_chunk(*kernels.at(1), [&](auto, auto, const Chunk&) { ++chunks; });
  EXPECT_EQ(chunks, 3);
}

TEST(Cursors, AreLazyAndRestartInTheMiddleOfABlock) {
  const auto source = open_pattern(
      "char a[1L << 40]; kernel k<<<2147483647, 32>>> { for (long k = 0; k < 1L << 39; k++) a[k + blockIdx.x] = 1; }",
      "p");
  const Address base = std::get<Allocation>(source->next().value()).base;
  const KernelPtr kernel = std::get<KernelPtr>(source->next().value());
  const auto cursor = kernel->cursor();
  Chunk chunk;
  for (const std::uint64_t block : {2147483646, 5}) {
    cursor->start(block);
    ASSERT_TRUE(cursor->next(0, chunk));
    EXPECT_TRUE(chunk.full());
    EXPECT_EQ(chunk.records[0].base, base + block);
  }
}

TEST(Defines, ReplaceConstantsAndMacros) {
  constexpr std::string_view kText =
      "#define W (2 * 2)\n#define T float\nconst int N = 8; constexpr long M = N * W;\n"
      "T a[M]; kernel k<<<1, 1>>> {}";
  EXPECT_EQ(run_pattern(kText, {{{"N", "1e3"}}}).arrays[0].size, 16000);
  EXPECT_EQ(run_pattern(kText, {{{"N", "1k"}, {"W", "1 + 1"}, {"T", "char"}}}).arrays[0].size, 2048);
  std::string listed;
  for (const PatternConstant& constant : pattern_constants(kText, "p", {{{"N", "3"}}}))
    listed += fmt::format("{}={} ", constant.name, constant.value);
  EXPECT_EQ(listed, "W=4 N=3 M=12 ");
}

TEST(Files, SavedOnWindowsOrCopiedFromTheWebGiveTheSameStream) {
  const Streams run = run_pattern(
      "\xef\xbb\xbf// caf\xc3\xa9\r\n#define N \\\r\n 4\r\nfloat\xc2\xa0"
      "a[N];\r\nkernel k<<<1, N>>> {\r\n a[threadIdx.x] = 1;\r\n}\r\n");
  EXPECT_EQ(run.accesses.at(0).site.line, 6);
  EXPECT_THAT(run.accesses[0].offsets, ElementsAre(0, 4, 8, 12));
}

}  // namespace
}  // namespace warpline::test
