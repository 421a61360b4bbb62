#include <gmock/gmock.h>

#include "sim/base/error.h"
#include "sim/base/json.h"
#include "sim/compare/suite.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";

class CompareCommand : public testing::Test {
 protected:
  CompareCommand() {
    workspace_.write("suite/one.pattern", "float a[64];\nkernel dense<<<1, 32>>> { a[32] = a[threadIdx.x]; }\n");
    workspace_.write("suite/two.pattern",
                     "float a[1024];\nkernel dense<<<1, 32>>> { a[32] = a[threadIdx.x]; }\n"
                     "kernel sparse<<<1, 32>>> { a[1] = a[threadIdx.x * 8]; }\n");
    workspace_.write("suite/table.csv",
                     fmt::format("input,kernel,gpu,{}\none.pattern,dense,NVIDIA A100-SXM4,4\n"
                                 "two.pattern,sparse,NVIDIA A100-SXM4,40\ntwo.pattern,dense,NVIDIA A100-SXM4,4\n",
                                 kLoadSectors));
  }

  Outcome compare(const std::string& arguments) const { return workspace_.shell("warpline compare " + arguments); }

  Workspace workspace_;
};

TEST_F(CompareCommand, ScoresAFolderOnTheGpuThatItsTableNames) {
  const Outcome outcome = compare("suite suite/table.csv --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json report = parse_json(outcome.out, "output");
  EXPECT_EQ(report["config"], "a100");
  const Json& counts = report["measures"]["global_counts"];
  EXPECT_EQ(counts["kernels"], 3);
  EXPECT_EQ(counts["exact"], 2);
  EXPECT_EQ(counts["worst"], 20);
  EXPECT_EQ(counts["worst_kernel"], "sparse");
  EXPECT_EQ(compare("suite/table.csv --json").out, outcome.out);
}

TEST_F(CompareCommand, ExitsWithOneOnlyOverATolerance) {
  EXPECT_EQ(compare("suite/table.csv --tolerance 7").status, 0);
  const Outcome over = compare("suite/table.csv --tolerance 6");
  EXPECT_EQ(over.status, 1);
  EXPECT_THAT(over.out, HasSubstr("OVER"));
  EXPECT_EQ(compare("suite/table.csv --tolerance 0 --only one").status, 0);
  EXPECT_EQ(compare("suite/one.pattern suite/table.csv --tolerance 0").status, 0);
  EXPECT_EQ(compare("suite/table.csv --tolerance 0 --kernel dense").status, 0);
}

TEST_F(CompareCommand, ListsWhatDidNotMatchAndHowToCollectIt) {
  workspace_.write(
      "ncu.csv",
      fmt::format("ID,Kernel Name,Metric Name,Metric Value\n0,sparse(float *),{0},32\n1,other,{0},1\n", kLoadSectors));
  const Outcome outcome = compare("suite/two.pattern ncu.csv");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("Global load sectors +32 +32 +0"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("not in the counters\n[^\n]*dense"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("not predicted\n[^\n]*other"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("ncu --csv [^\n]*--clock-control none [^\n]*dram__sectors_read.sum"));
}

TEST_F(CompareCommand, RefusesWhatItCannotCompare) {
  workspace_.write("useless.csv", "ID,Kernel Name,Metric Name,Metric Value\n0,dense,Waves Per SM,1\n");
  workspace_.write("lost.csv", "input,a__b\nnowhere.pattern,1\n");
  for (const auto& [arguments, reason] : {std::pair{"suite/one.pattern useless.csv", "no metric that is predicted"},
                                          {"suite/two.pattern suite/one.pattern", "no counters found"},
                                          {"lost.csv", "nowhere.pattern"},
                                          {"suite/table.csv --save x", "needs --measure"},
                                          {"--measure", "either patterns, or a program"}}) {
    const Outcome outcome = compare(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
}

TEST_F(CompareCommand, CapturedTracesHaveTheGlobalRequestsAndSectorsOfTheHardware) {
  const Outcome outcome = workspace_.warpline({"compare", source_path("traces/captured/h100.csv").string(), "--only",
                                               "spmv", "--only", "reduce", "--tolerance", "global_counts=0"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("exact on 2 of 2"));
}

TEST(Suite, FewerRequestsThanThePatternHasMeanThatTheCompilerChangedIt) {
  const std::string prefix = "l1tex__t_requests_pipe_lsu_mem_global_op_";
  const KernelPair merged{.predicted = {{prefix + "ld.sum", 8}}, .measured = {{prefix + "ld.sum", 2}}};
  EXPECT_EQ(request_mismatch(merged, true), "the GPU made 2 global load requests where the pattern has 8");
  EXPECT_EQ(request_mismatch(merged, false), "");
  const KernelPair reduced{.predicted = {{prefix + "atom.sum", 8}},
                           .measured = {{prefix + "atom.sum", 0}, {prefix + "red.sum", 8}}};
  EXPECT_EQ(request_mismatch(reduced, true), "");
}

}  // namespace
}  // namespace warpline::test
