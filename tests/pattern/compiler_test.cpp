// What sim/pattern/compiler makes of pasted kernels.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "tests/pattern/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::string pasted_text(const std::string& body, unsigned blocks = 1) {
  return fmt::format(
      "__global__ void k(float* a, float* b, int n) {{ int t = blockIdx.x * 32 + threadIdx.x;\n{}\n}}\nk<<<{}, "
      "32>>>(a, b, 100);",
      body, blocks);
}

std::size_t lanes_at(const Streams& run, std::string_view text) {
  std::size_t lanes = 0;
  for (const Step& step : run.accesses) lanes += step.site.text == text ? step.offsets.size() : 0;
  return lanes;
}

TEST(Compiler, MakesTheRequestsThatAGpuCountedForNvccsCode) {
  const Workspace workspace;
  const Outcome outcome =
      workspace.warpline({"run", source_path("tests/pattern/compiled/pasted.pattern").string(), "--cold", "--json"});
  const nlohmann::json kernels = nlohmann::json::parse(outcome.out).at("kernels");
  const std::string table = read_text_file(source_path("tests/pattern/compiled/h100.csv"));
  const std::vector<std::string_view> rows = split(trim(table), '\n');
  const std::vector<std::string_view> metrics = split(rows.at(0), ',');
  ASSERT_EQ(rows.size(), kernels.size() + 1);
  const std::regex exact(R"(l1tex__t_(requests|sectors)_\w+_op_(ld|st|atom|red)\.sum|smsp__inst_executed_op_shared.*)");
  for (std::size_t column = 0; column < metrics.size(); ++column) {
    const std::string metric(metrics[column]);
    const bool is_time = metric == "gpu__time_duration.sum";
    if (!is_time && !std::regex_match(metric, exact)) continue;
    double errors = 0;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const double measured = std::stod(std::string(split(rows[i + 1], ',').at(column)));
      const double predicted = kernels[i].at("ncu").at(metric);
      if (is_time) errors += std::abs(predicted / measured - 1);
      EXPECT_TRUE(is_time || predicted == measured)
          << kernels[i].at("name") << ": " << metric << " is " << predicted << ", not " << measured;
    }
    EXPECT_LT(errors / static_cast<double>(kernels.size()), 0.1);
  }
}

TEST(Compiler, RanksACoalescedLoopAboveAStridedOne) {
  const Workspace workspace;
  workspace.write("sums.cu", R"(
    template <bool kAcross> __global__ void sum(const float* grid, float* total, int pitch, int count) {
      int me = blockIdx.x * blockDim.x + threadIdx.x;
      float run = 0;
      for (int k = 0; k < count; k++) run += grid[kAcross ? me * pitch + k : k * pitch + me];
      total[me] = run;
    }
    sum<true><<<64, 256>>>(grid, total, 16384, 64);
    sum<false><<<64, 256>>>(grid, total, 16384, 64);)");
  const auto kernels =
      nlohmann::json::parse(workspace.warpline({"run", "sums.cu", "--config", "rtx3090", "--cold", "--json"}).out)
          .at("kernels");
  EXPECT_LT(kernels.at(1).at("cycles"), kernels.at(0).at("cycles"));
}

TEST(Compiler, NamesTheLinesWhoseAccessesItRemoves) {
  const Streams run = run_pattern(pasted_text("float x = a[t * 32];\nb[t] = 1;"));
  EXPECT_THAT(run.texts(), ElementsAre("b[t]"));
  EXPECT_THAT(run.launches.at(0).notes, Contains(HasSubstr("Nothing uses what is loaded or stored at line 2,")));
}

TEST(Compiler, KeepsASumInARegisterAfterItsLoop) {
  const Streams run = run_pattern(pasted_text("b[t] = 0; for (int k = 0; k < n; k++) b[t] += a[k]; b[t] /= n;"));
  for (const Step& step : run.accesses) EXPECT_TRUE(step.site.kind == Kind::Store || step.site.array == "a");
  EXPECT_EQ(run.accesses.size(), 1 + 2 * 100 + 1);
}

// The counts are those of the instructions that nvcc 13.0 makes for sm_90.
TEST(Compiler, MovesAndDropsAccessesAroundBranches) {
  const auto masks = [](const char* body) { return run_pattern(pasted_text(body)).masks(); };
  const LaneMask all = first_lanes(32);
  EXPECT_THAT(masks("float v = a[t * 32]; if (t == 0) b[0] = v;"), ElementsAre(1, 1));
  EXPECT_THAT(masks("float v = a[t * 32]; if (t >= 4) return; b[t] = v * 2;"), ElementsAre(15, 15));
  EXPECT_THAT(masks("float v = a[t]; b[t] = 1; if (t == 0) b[99] = v;"), ElementsAre(all, all, 1));
  EXPECT_THAT(masks("float3* p = (float3*)a; float3 x = p[t]; x.y -= 1; p[t] = x;"), ElementsAre(all, all));
  EXPECT_THAT(masks("b[t] = t > 0 ? a[t - 1] : a[t];"), ElementsAre(all, all));
  const Streams run = run_pattern(pasted_text("if (t & 1) b[t] = 1; else b[t + 64] = 2;"));
  EXPECT_EQ(run.accesses.at(0).offsets, for_threads([](int t) { return (t % 2 == 1 ? t : t + 64) * 4; }));
}

TEST(Compiler, KeepsASmallTableInRegisters) {
  const Streams run = run_pattern(pasted_text("int step[4] = {1, 9, n, 0}; b[step[t & 3]] = 1;"));
  ASSERT_EQ(run.accesses.size(), 1);
  EXPECT_EQ(run.accesses[0].offsets, for_threads([](int t) { return std::array{4, 36, 400, 0}[t % 4]; }));
  EXPECT_EQ(run_pattern(pasted_text("float r[2] = {a[t], a[t + 32]}; b[t] = r[t % 2];")).steps.size(), 4);
  EXPECT_THAT(pattern_error(pasted_text("float r[2] = {a[0], a[1]}; b[t] = r[t];")),
              HasSubstr("index 2 is out of bounds"));
}

TEST(Coins, FallAlikeInABlockThatMustMeetAtABarrier) {
  const Streams run =
      run_pattern(pasted_text("for (int k = 0; k < 3; k++) { float r = a[t]; r += __shfl_xor_sync(~0u, r, 1); if (r < "
                              "1) break; a[t] = r; __syncthreads(); }",
                              8));
  EXPECT_THAT(run.masks(), testing::Each(first_lanes(32)));
}

TEST(Coins, AreNamedByAFaultThatMayBeTheirs) {
  const std::string kernel =
      "float a[32];\n__global__ void k(int* n) { if (threadIdx.x < n[blockIdx.x]) a[threadIdx.x] = 1; }\nk<<<9, "
      "64>>>(n);";
  EXPECT_THAT(pattern_error("int n[9];" + kernel),
              HasSubstr("a branch at line 2 should prevent this, it went by a coin"));
  EXPECT_EQ(pattern_error("int n[9] = 32;" + kernel), "no error");
}

TEST(Compiler, LeavesPatternsAsTheyAreWritten) {
  EXPECT_EQ(run_body("float x = a[t]; for (int k = 0; k < 3; k++) b[t] = a[t];").accesses.size(), 7);
  EXPECT_THAT(body_error("if (a[t] > 0) b[t] = 1;"), HasSubstr("this condition depends on data"));
}

TEST(Coins, SendHalfTheLanesEachWayAndNameTheLine) {
  const Streams run = run_pattern(pasted_text("if (a[t] < 0) b[t] = 0;\nif (a[t] >= 0) b[t + 4096] = 0;", 64));
  EXPECT_NEAR(lanes_at(run, "b[t]"), 1024, 100);
  EXPECT_EQ(lanes_at(run, "b[t]") + lanes_at(run, "b[t + 4096]"), 2048);
  EXPECT_THAT(run.launches.at(0).notes, Contains(HasSubstr("lines 2 and 3 depends on data")));
}

TEST(Coins, FallAlikeForLanesThatReadTheSameElement) {
  const Streams run = run_pattern(pasted_text("if (a[blockIdx.x] != 0) { __syncthreads(); b[t] = 0; }", 64));
  EXPECT_NEAR(lanes_at(run, "b[t]"), 1024, 400);
  for (const LaneMask mask : run.masks()) EXPECT_EQ(mask, first_lanes(32));
}

TEST(Coins, AreNotTossedForAChoiceOfValues) {
  const Streams run = run_pattern(pasted_text("if (a[t] > 0) b[t] = a[t]; else b[t] = 0;"));
  EXPECT_THAT(run.masks(), ElementsAre(first_lanes(32), first_lanes(32)));
  EXPECT_THAT(run.launches.at(0).notes, testing::Not(Contains(HasSubstr("coin"))));
}

TEST(Coins, DecideLoopsThatHaveAKnownBound) {
  for (const char* body : {"int k = 0; while (k < n && a[k * 32 + t] > 0) k++; b[k] = 1;",
                           "int k = 0; while (a[k * 32 + t] > 0 && k < n) k++; b[k] = 1;",
                           "for (int k = 0; k < n; k++) if (a[k * 32 + t] > 0) { b[k] = 1; break; }",
                           "for (int k = 0;; k++) { if (k == n) return; if (a[k * 32 + t] > 0) break; b[k] = 1; }",
                           "int k = 0, high = n; while (k < high) { int m = (k + high) / 2; if (a[m] < b[t]) k = m + "
                           "1; else high = m; } b[k] = 1;",
                           "int k = 0; float best = a[t]; for (int j = 1; j < n; j++) if (a[j * 32 + t] > best) { best "
                           "= a[j * 32 + t]; k = j; } b[k] = 1;",
                           "float x = t; int k = 0; for (; x * x < 4 && k < n; k++) x = x * x + 1; b[k] = 1;"}) {
    std::set<std::int64_t> reached;
    for (const Step& step : run_pattern(pasted_text(body)).accesses) {
      if (step.site.text == "b[k]") reached.insert(step.offsets.begin(), step.offsets.end());
    }
    EXPECT_GT(reached.size(), 1) << body;
    EXPECT_LE(*reached.rbegin(), 100 * 4) << body;
  }
}

TEST(Coins, DoNotEndALoopThatOnlyDataEnds) {
  for (const char* body :
       {"int k = t; while (a[k] > 0) k++; b[k] = 1;", "for (int k = t;; k++) { if (a[k] > 0) break; b[k] = 1; }",
        "bool done = false; int k = t; while (!done) { if (a[k] > 0) done = true; k++; } b[k] = 1;",
        "for (int k = 0; k < n || a[k] > 0; k++) b[k] = 1;"}) {
    EXPECT_THAT(pattern_error(pasted_text(body)), HasSubstr("this loop's end depends on data loaded from 'a'")) << body;
  }
}

}  // namespace
}  // namespace warpline::test
