#include "tests/exercises/checking.h"

namespace warpline::test {
namespace {

// Compares answers with starting code, under a goal that none can meet.
class Work {
 public:
  Work(std::string arrays, const std::string& kernels, const std::string& header = "")
      : arrays_(std::move(arrays)),
        exercise_(parse_exercise("// GPU: fermi\n// Goal: time < 1 ns\n" + header + "\n" + arrays_ + "\n" + kernels,
                                 "work.pattern")) {}

  // The kernels start on line 2. It passes if only the goal fails.
  Verdict of(const std::string& kernels, const Edits& to_arrays = {}) const {
    Verdict verdict = check_answer(exercise_, edited(arrays_, to_arrays) + "\n" + kernels, "answer.pattern");
    verdict.passed = !verdict.goals.at(0).value.empty();
    return verdict;
  }

 private:
  std::string arrays_;
  Exercise exercise_;
};

constexpr const char* kVectors = "const int N = 128; float a[N + 4], b[N], out[N];";

std::string for_each_t(const std::string& body) {
  return "kernel k<<<2, 64>>> { int t = blockIdx.x * 64 + threadIdx.x; " + body + " }";
}

TEST(SameWork, AllowsAnyShapeOfLaunch) {
  const Work work(kVectors, for_each_t("out[t] = a[t] + b[t];"));
  EXPECT_THAT(
      work.of(
          "kernel k<<<3, 17>>> { for (int i = blockIdx.x * 17 + threadIdx.x; i < N; i += 51) out[i] = a[i] + b[i]; }"),
      Passes());
  EXPECT_THAT(work.of("kernel k<<<1, dim3(4, 8, 5)>>> { int i = threadIdx.z * 32 + threadIdx.x * 8 + threadIdx.y; "
                      "if (i >= N) return; out[i] = b[i] + a[i]; }"),
              Passes());
  EXPECT_THAT(
      work.of("kernel k<<<1, 32>>> { int t = threadIdx.x; ((float4*)out)[t] = ((float4*)a)[t] + ((float4*)b)[t]; }"),
      Passes());
  EXPECT_THAT(work.of("__global__ void add(float* to, const float* x, const float* y, int n) { int i = threadIdx.x; "
                      "if (i < n) to[i] = x[i] + y[i]; }\nadd<<<1, 256>>>(out, a, b, N);"),
              Passes());
  EXPECT_THAT(work.of("float mine[N];" + for_each_t("mine[N - 1 - t] = a[t];") +
                      for_each_t("out[t] = mine[N - 1 - t] + b[t];")),
              Passes());
}

TEST(SameWork, FollowsLanesThroughEveryKindOfBranch) {
  const Work work(kVectors, for_each_t("out[t] = t % 3 == 0 ? a[t] : t % 3 == 1 ? b[t] : a[t] * b[t];"));
  EXPECT_THAT(work.of(for_each_t(
                  "float v = a[t]; switch (t % 3) { case 0: break; case 1: v = 1; default: v *= b[t]; } out[t] = v;")),
              Passes());
  EXPECT_THAT(
      work.of(for_each_t("for (int k = 0;; k++) { if (k < t % 3) continue; if (k == 0) { out[t] = a[t]; break; } "
                         "if (k == 1) { out[t] = b[t]; return; } else out[t] = b[t] * a[t]; break; }")),
      Passes());
  EXPECT_THAT(
      work.of(for_each_t(
          "float r[3]; for (int k = 0; k < 3; k++) r[k] = k == 0 ? a[t] : b[t]; r[2] *= r[0]; out[t] = r[t % 3];")),
      Passes());
}

TEST(SameWork, AllowsArithmeticToBeRegrouped) {
  const Work work(kVectors, for_each_t("out[t] = (a[t] + a[t + 1] + a[t + 2]) / 3 + sqrtf(b[t]) * 2;"));
  for (const char* same : {"sqrtf(b[t]) + (a[t + 2] + a[t]) / 3 + a[t + 1] / 3.0f + sqrtf(b[t])",
                           "fmaf(1.0f / 3, a[t] + a[t + 1] + a[t + 2], 2 / rsqrtf(b[t]))",
                           "(double(a[t]) + a[t + 1] + a[t + 2] + 6 * sqrtf(b[t])) * (1.0 / 3)"}) {
    EXPECT_THAT(work.of(for_each_t(std::string("out[t] = ") + same + ";")), Passes()) << same;
  }
  const std::string right = for_each_t("out[t] = (a[t] + a[t + 1] + a[t + 2]) / 3 + sqrtf(b[t]) * 2;");
  EXPECT_THAT(work.of(edited(right, {{" + a[t + 1]", ""}})), FailsWith("a term is missing"));
  EXPECT_THAT(work.of(edited(right, {{"/ 3", "* 0.3333f"}})), FailsWith("out[0] does not get the value"));
  EXPECT_THAT(work.of(edited(right, {{"sqrtf", "expf"}})), FailsWith("out[0] does not get the value"));
  EXPECT_THAT(work.of(edited(right, {{"a[t] + ", ""}})), FailsWith("out[0] should depend on a[0], but does not"));
}

TEST(SameWork, AllowsConstantsToBeWorkedOutFirst) {
  const Work work(kVectors, for_each_t("out[t] = a[t] * 3.14159265f * 2 / 9.81f;"));
  EXPECT_THAT(work.of(for_each_t("out[t] = 2 * 3.14159265f * (1 / 9.81f) * a[t];")), Passes());
  EXPECT_THAT(work.of("const float GAIN = -2 * 3.14159265 / 9.81;" + for_each_t("out[t] = -GAIN * a[t];")), Passes());
  EXPECT_THAT(work.of(for_each_t("out[t] = 2 * 3.14159265f * (1 / 9.8f) * a[t];")), FailsWith("out[0] does not get"));
}

TEST(SameWork, NamesTheElementThatIsWrong) {
  const Work work("float in[8][8], out[8][8];",
                  "kernel k<<<8, 8>>> { out[blockIdx.x][threadIdx.x] = in[threadIdx.x][blockIdx.x]; }");
  const auto verdict_of = [&](const std::string& body) {
    return work.of("kernel k<<<8, 8>>> { int y = blockIdx.x, x = threadIdx.x;\n" + body + " }");
  };
  const Verdict copy = verdict_of("out[y][x] = in[y][x];");
  EXPECT_THAT(copy, FailsWith("out[0][1] should come from in[1][0], but comes from in[0][1]"));
  EXPECT_EQ(copy.line, 3);
  EXPECT_THAT(verdict_of("out[y][x] = 0;"), FailsWith("comes from no input"));
  EXPECT_THAT(verdict_of("if (x != 3) out[y][x] = in[x][y];"), FailsWith("out[0][3] is never written"));
  EXPECT_THAT(verdict_of("out[y][x] += in[x][y];"), FailsWith("depends on the value that it had at the start"));
  EXPECT_THAT(verdict_of("out[y][x] = in[x][y]; in[x][y] = 0;"),
              FailsWith("changes in[0][0], which the starting code leaves alone"));
  EXPECT_THAT(verdict_of("out[y][x + 1] = in[x][y];"), FailsWith("uses the index 8 in a dimension of 'out'"));
  EXPECT_THAT(verdict_of("out[y + 1][x] = in[x][y];"), FailsWith("accesses out[8][0], but 'out' has 8 rows"));
  EXPECT_THAT(verdict_of("float v; v += in[x][y]; out[y][x] = v;"), FailsWith("uses 'v' before it has a value"));
}

constexpr const char* kTree =
    "kernel k<<<1, 128>>> { __shared__ float s[128]; int t = threadIdx.x;\n"
    "s[t] = a[t]; __syncthreads();\n"
    "for (int half = 64; half > 0; half /= 2) { if (t < half) s[t] += s[t + half]; __syncthreads(); }\n"
    "if (t == 0) out[0] = s[0]; }";

TEST(SameWork, AllowsEveryWayToReduce) {
  const Work work(kVectors, "kernel k<<<1, 1>>> { out[0] = 0; for (int i = 0; i < N; i++) out[0] += a[i]; }");
  const std::string clear = "kernel clear<<<1, 1>>> { out[0] = 0; }\n";
  const std::string shuffles = for_each_t(
      "float v = a[t]; for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d); if (t % 32 == 0) "
      "atomicAdd(out, v);");
  EXPECT_THAT(work.of(kTree), Passes());
  EXPECT_THAT(work.of(clear + for_each_t("atomicAdd(&out[0], a[t]);")), Passes());
  EXPECT_THAT(work.of(clear + shuffles), Passes());
  EXPECT_THAT(work.of(clear + edited(shuffles, {{"down", "xor"}, {"== 0", "== 7"}})), Passes());
  EXPECT_THAT(work.of(clear + edited(shuffles, {{"down", "up"}, {"== 0", "== 31"}})), Passes());

  EXPECT_THAT(work.of(shuffles), FailsWith("the value that it had at the start"));
  EXPECT_THAT(work.of(clear + edited(shuffles, {{"d = 16", "d = 8"}})), FailsWith("should depend on a[127]"));
  EXPECT_THAT(work.of(edited(kTree, {{"half > 0", "half > 1"}})), FailsWith("should depend on a[127]"));
  EXPECT_THAT(
      work.of(clear + for_each_t("out[0] += a[t];")),
      AllOf(FailsWith("thread 0 of block 0 writes out[0], which thread 31"), FailsWith("use atomicAdd instead")));
  EXPECT_THAT(work.of(for_each_t("if (t == 0) out[0] = 0; __syncthreads(); atomicAdd(out, a[t]);")),
              FailsWith("Blocks run in any order"));
}

TEST(SameWork, AMaximumMayRepeatAnElementButNotSkipOne) {
  const Work work(
      kVectors,
      "kernel k<<<1, 1>>> { float m = -INFINITY; for (int i = 0; i < N; i++) m = fmaxf(m, a[i]); out[0] = m; }");
  const std::string tree = edited(kTree, {{"s[t] += s[t + half]", "s[t] = max(s[t + half], s[t])"}});
  EXPECT_THAT(work.of(tree), Passes());
  EXPECT_THAT(work.of("__global__ void k() { float m = a[9]; for (int i = 0; i < N; i++) { float v = a[i]; m = v > m ? "
                      "v : m; } out[0] = m; }\n"
                      "k<<<1, 1>>>();"),
              Passes());
  EXPECT_THAT(work.of(edited(tree, {{"a[t]", "a[t == 50 ? 49 : t]"}})), FailsWith("a term is missing"));
  EXPECT_THAT(work.of(edited(tree, {{"max", "min"}})), FailsWith("out[0] does not get the value"));
}

TEST(SameWork, DataMayChooseBetweenValues) {
  const auto pasted = [](const std::string& body) {
    return "__global__ void k() { int t = threadIdx.x; float x = a[t], y = b[t]; " + body +
           " out[t] = x; }\nk<<<1, N>>>();";
  };
  const Work larger(kVectors, pasted("x = fmaxf(x, y);"));
  EXPECT_THAT(larger.of(pasted("if (y > x) x = y;")), Passes());
  EXPECT_THAT(larger.of(pasted("if (y < x) {} else x = y;")), Passes());
  EXPECT_THAT(larger.of(pasted("float m; if (x > y) m = x; else m = y; x = m;")), Passes());
  EXPECT_THAT(larger.of(pasted("float m; if (x > y) m = y; else m = x; x = m;")), FailsWith("out[0] does not get"));
  EXPECT_THAT(larger.of(pasted("float m = 0; if (x > y) { if (t < 9) m = x; } else m = y; x = m;")),
              FailsWith("out[0] does not get"));
  EXPECT_THAT(larger.of(pasted("if (y < x) x = y;")), FailsWith("out[0] does not get"));
  const Work leaky(kVectors, pasted("x = x < 0 ? x * y : x;"));
  EXPECT_THAT(leaky.of(pasted("if (x < 0) { float z = y; z *= x; x = z; }")), Passes());
  EXPECT_THAT(leaky.of(pasted("float z; if (x < 0) z = x * y; else z = x; x = z;")), Passes());
  EXPECT_THAT(leaky.of(pasted("if (y < 0) x *= y;")), FailsWith("out[0] does not get"));
}

TEST(Races, NameBothThreadsAndBothLines) {
  const Work work(kVectors, for_each_t("out[t] = a[t ^ 32];"));
  const std::string staged =
      for_each_t("__shared__ float s[64];\ns[t % 64] = a[t];\n__syncthreads();\nout[t] = s[t % 64 ^ 32];");
  EXPECT_THAT(work.of(staged), Passes());
  const Verdict unsynchronised = work.of(edited(staged, {{"__syncthreads();", ""}}));
  EXPECT_THAT(
      unsynchronised,
      FailsWith(
          "On line 5, thread 0 of block 0 reads s[32], which thread 32 of block 0 writes on line 3, with no barrier"));
  EXPECT_EQ(unsynchronised.line, 5);
  EXPECT_THAT(work.of(edited(staged, {{"__syncthreads", "__syncwarp"}})), FailsWith("with no barrier"));
  EXPECT_THAT(work.of(edited(staged, {{"__syncthreads", "__threadfence_block"}})), FailsWith("with no barrier"));
  EXPECT_THAT(work.of(edited(staged, {{"^ 32];", "^ 32];\ns[t % 64] = 0;"}})),
              FailsWith("writes on line 6, with no barrier"));
  EXPECT_THAT(work.of(edited(staged, {{"s[t % 64] =", "s[0] ="}})), FailsWith("Leave each element to one thread"));
  EXPECT_THAT(work.of(edited(staged, {{"s[t % 64] =", "if (t < 64) s[t] ="}})),
              FailsWith("thread 0 of block 1 reads s[32], which nothing has written"));
  EXPECT_THAT(work.of(edited(staged, {{"__syncthreads", "if (t % 2) __syncthreads"}})),
              FailsWith("skips this barrier"));
  EXPECT_THAT(work.of(edited(staged, {{"__syncthreads", "if (t < 32) __syncthreads"}})),
              FailsWith("The one on line 4 is in a branch"));
}

TEST(Races, AWarpNeedsABarrierToo) {
  const Work work(kVectors, for_each_t("out[t] = a[t ^ 1];"));
  const std::string staged =
      for_each_t("__shared__ float s[64]; s[t % 64] = a[t]; __syncwarp(); out[t] = s[t % 64 ^ 1];");
  EXPECT_THAT(work.of(staged), Passes());
  EXPECT_THAT(work.of(edited(staged, {{"__syncwarp();", ""}})),
              FailsWith("thread 0 of block 0 reads s[1], which thread 1"));
}

TEST(Races, AtomicsOfDifferentKindsNeedAnOrder) {
  const Work work("int a[3], out[1];", "kernel k<<<1, 1>>> { out[0] = max(out[0] + a[0] - a[1], a[2]); }");
  const std::string ordered = for_each_t(
      "if (t == 0) atomicAdd(out, a[0]); if (t == 1) atomicSub(out, a[1]); __syncthreads(); "
      "if (t == 40) atomicMax(out, a[2]);");
  EXPECT_THAT(work.of(ordered), Passes());
  EXPECT_THAT(work.of(edited(ordered, {{"__syncthreads();", ""}})), FailsWith("with another operation"));
  EXPECT_THAT(work.of(edited(ordered, {{"40", "64"}})), FailsWith("with another operation"));
}

TEST(Races, BlocksCannotPassValuesWithinAKernel) {
  const Work work(kVectors, for_each_t("out[t] = a[t ^ 64];"));
  EXPECT_THAT(work.of("float mine[N];" + for_each_t("mine[t] = a[t]; __syncthreads(); out[t] = mine[t ^ 64];")),
              FailsWith("Blocks run in any order"));
  EXPECT_THAT(work.of("float mine[N];" + for_each_t("out[t] = mine[t];")),
              FailsWith("reads mine[0], which nothing has written"));
  EXPECT_THAT(work.of(for_each_t("out[t] = a[t ^ 64]; out[t] = a[t ^ 64]; ") + for_each_t("out[0] = a[64];")),
              Passes());
}

TEST(SameWork, TheProblemMayNotChange) {
  const std::string copy = for_each_t("out[t] = a[t];");
  const Work work(kVectors, copy);
  EXPECT_THAT(work.of(copy, {{"128", "256"}}), FailsWith("'a' must keep its size of 528 bytes"));
  EXPECT_THAT(work.of(copy, {{"float a[N + 4],", "__constant__ float a[N + 4]; float"}}),
              FailsWith("must stay in global memory"));
  EXPECT_THAT(work.of(copy, {{"float a[N + 4],", "int a[N + 4] = 0; float"}}), FailsWith("must keep the contents"));
  EXPECT_THAT(work.of(copy, {{"float a[N + 4],", "half a[2 * N + 8]; float"}}), FailsWith("have another size"));
  EXPECT_THAT(work.of(for_each_t("mine[t] = a[t];"), {{"out", "mine"}}), FailsWith("has no array 'out'"));
  EXPECT_THAT(work.of("#pragma warpline registers 8\n" + copy), FailsWith("must use 32 registers"));
}

TEST(SameWork, PrecisionAndTypeAreKept) {
  const Work work(kVectors, for_each_t("out[t] = a[t] + b[t];"));
  EXPECT_THAT(work.of(for_each_t("half h = a[t]; out[t] = float(h) + b[t];")), FailsWith("out[0] does not get"));
  EXPECT_THAT(work.of(for_each_t("((int*)out)[t] = ((int*)a)[t] + ((int*)b)[t];")), FailsWith("out[0] does not get"));
  EXPECT_THAT(work.of(for_each_t("out[t] = __int_as_float(((int*)a)[t]) + b[t];")), Passes());
}

TEST(SameWork, ANarrowIntegerMayPassThroughAWiderType) {
  for (const std::string type : {"char", "unsigned char", "short", "unsigned short"}) {
    SCOPED_TRACE(type);
    const Work work(type + " a[128], out[128]; int sums[128];",
                    for_each_t("out[t] = a[t ^ 1]; sums[t] = a[t] + a[t ^ 1];"));
    const std::string widened =
        for_each_t("int mine = a[t], other = __shfl_xor_sync(~0u, mine, 1); out[t] = other; sums[t] = mine + other;");
    EXPECT_THAT(work.of(widened), Passes());
    EXPECT_THAT(work.of(edited(widened, {{"mine + other", "(" + type + ")(mine + other)"}})),
                FailsWith("sums[0] does not get"));
    const std::string other_sign = type.starts_with("unsigned") ? type.substr(9) : "unsigned " + type;
    EXPECT_THAT(work.of(edited(widened, {{"mine + other", "(" + other_sign + ")mine + other"}})),
                FailsWith("sums[0] does not get"));
  }
}

TEST(SameWork, AFormulaStandsForData) {
  const Work work("const int N = 128; int place[N] = i * 7 % N; float a[N], out[N];",
                  for_each_t("out[t] = a[place[t]];"));
  EXPECT_THAT(work.of(for_each_t("int i = N - 1 - t; out[i] = a[place[i]];")), Passes());
  EXPECT_THAT(work.of(for_each_t("out[t] = a[t * 7 % N];")), FailsWith("place[0] is never loaded"));
  EXPECT_THAT(work.of(for_each_t("int unused = place[t]; out[t] = a[t * 7 % N];")),
              FailsWith("place[0] is never loaded"));
  EXPECT_THAT(work.of(for_each_t("out[t] = a[place[t] * 7 % N];"), {{"i * 7 % N", "i"}}),
              FailsWith("place[1] holds another value"));
  EXPECT_THAT(work.of(for_each_t("place[t] = t; out[t] = a[place[t]];")), FailsWith("writes to 'place'"));
}

TEST(SameWork, AHistogramMayBeCountedInSharedMemory) {
  const Work work("int bin[128] = hash(i) % 8; unsigned counts[8];", for_each_t("atomicAdd(&counts[bin[t]], 1);"));
  const std::string privatised = for_each_t(
      "__shared__ unsigned s[8]; int x = threadIdx.x; if (x < 8) s[x] = 0; __syncthreads(); atomicAdd(&s[bin[t]], 1); "
      "__syncthreads(); if (x < 8) atomicAdd(&counts[x], s[x]);");
  EXPECT_THAT(work.of(privatised), Passes());
  EXPECT_THAT(work.of(edited(privatised, {{"if (x < 8) s[x] = 0;", ""}})), FailsWith("nothing has written"));
  EXPECT_THAT(work.of(edited(privatised, {{"1); __syncthreads();", "1);"}})), FailsWith("with no barrier"));
}

TEST(SameWork, ASetupOffersAnotherLayoutAndScratchMayGo) {
  const Work work(
      "float image[8][10], padded[8][16], middle[80], out[80];",
      "kernel k<<<8, 10>>> { middle[blockIdx.x * 10 + threadIdx.x] = image[blockIdx.x][threadIdx.x]; }"
      "kernel l<<<1, 80>>> { out[threadIdx.x] = 2 * middle[threadIdx.x]; }",
      "// Setup: for (int i = 0; i < 80; i++) padded[i / 10][i % 10] = image[i / 10][i % 10]\n// Scratch: middle\n");
  const std::string fused =
      "kernel k<<<8, 10>>> { out[blockIdx.x * 10 + threadIdx.x] = 2 * padded[blockIdx.x][threadIdx.x]; }";
  EXPECT_THAT(work.of(fused, {{" middle[80],", ""}}), Passes());
  EXPECT_THAT(work.of(edited(fused, {{"[threadIdx.x];", "[threadIdx.x + 1];"}})),
              FailsWith("should come from image[0][0], but comes from image[0][1]"));
}

TEST(SameWork, FollowsOpenClToo) {
  const std::string kernel =
      "__kernel void k(__global float* to, __global const float* x) { size_t i = get_global_id(0); "
      "to[i] = mad(x[i], 2.0f, 1.0f); }\nenqueue k(out, a) global(N) local(64);";
  const Work work(kVectors, kernel, "// Setup: for (int i = 0; i < N; i++) b[i] = a[i];\n");
  EXPECT_THAT(work.of(edited(kernel, {{"mad(x[i], 2.0f, 1.0f)", "1 + 2 * x[i]"}, {"out, a", "out, b"}})), Passes());
  EXPECT_THAT(work.of(edited(kernel, {{"x[i]", "x[i + 1]"}})), FailsWith("but comes from a[1]"));
}

std::string for_each_work_item(const std::string& body) {
  return "__kernel void k() { int t = get_global_id(0); " + body + " }\nenqueue k() global(N) local(64);";
}

TEST(Races, AreMendedInOpenClWithItsOwnBarrier) {
  const Work work(kVectors, for_each_work_item("out[t] = a[t ^ 1];"));
  EXPECT_THAT(work.of(for_each_work_item("__local float s[64]; s[t % 64] = a[t]; out[t] = s[t % 64 ^ 1];")),
              FailsWith("put barrier(CLK_LOCAL_MEM_FENCE) between"));
}

TEST(SameWork, AFunctionOfAVectorIsThatOfEachComponent) {
  const Work work(kVectors, for_each_work_item("out[t] = pow(exp(a[t]), 2.5f);"));
  const std::string by_fours = for_each_work_item("if (t < 32) vstore4(pow(exp(vload4(t, a)), 2.5f), t, out);");
  EXPECT_THAT(work.of(by_fours), Passes());
  EXPECT_THAT(work.of(edited(by_fours, {{"vload4(t, a)", "as_float4(as_int4(vload4(t, a)))"}})), Passes());
  EXPECT_THAT(work.of(edited(by_fours, {{"vload4(t, a)", "vload4(t, a).xyww"}})), FailsWith("out[2] should come"));
}

TEST(SameWork, WhatCannotBeFollowedIsRefused) {
  const Work work(kVectors, for_each_t("out[t] = a[t];"));
  EXPECT_THAT(work.of(for_each_t("out[t] = atomicAdd(&a[t], 0);")), FailsWith("depends on the order of the threads"));
  EXPECT_THAT(work.of(for_each_t("atomicExch(&out[t], a[t]);")), FailsWith("depends on the order of the threads"));
  EXPECT_THAT(work.of(for_each_t("out[t] = a[t] + 0 * __ballot_sync(~0u, t);")),
              FailsWith("cannot follow the value of 'ballot_sync'"));
  EXPECT_THAT(
      work.of("__global__ void k() { int t = threadIdx.x; if (a[t] != out[t]) out[t] = a[t]; }\nk<<<1, N>>>();"),
      FailsWith("loaded data decides"));
  EXPECT_THAT(work.of("kernel k<<<1, 1>>> { __shared__ float s[N]; tensor_load(s, a, 0); tensor_wait(); "
                      "tensor_store(out, s, 0); }"),
              FailsWith("tensor copy"));
}

TEST(SameWork, EndlessAndHugeAnswersAreStopped) {
  const Work work(kVectors, for_each_t("out[t] = a[t];"));
  EXPECT_THAT(work.of(for_each_t("while (true) out[t] = a[t];")), FailsWith("never ends"));
  const Verdict endless = work.of(for_each_t("\nfor (unsigned k = 0; k != 1; k += 2) out[t] = a[t];"));
  EXPECT_THAT(endless, FailsWith("far more work"));
  EXPECT_EQ(endless.line, 3);
  EXPECT_THAT(work.of("kernel k<<<dim3(2000000000, 60000), 1>>> {}"), FailsWith("far more work"));
}

}  // namespace
}  // namespace warpline::test
