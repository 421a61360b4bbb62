#include <gmock/gmock.h>

#include "sim/base/error.h"
#include "sim/base/json.h"
#include "sim/compare/compared_gpu.h"
#include "sim/compare/suite.h"
#include "sim/toolkit/profiler.h"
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

TEST_F(CompareCommand, FitsThePresetToTheAttributesAndClocksInTheCounters) {
  workspace_.write(
      "a4500.csv",
      "ID,Kernel Name,device__attribute_compute_capability_major,device__attribute_compute_capability_minor,"
      "device__attribute_l2_cache_size,device__attribute_multiprocessor_count,device__attribute_clock_rate,"
      "device__attribute_memory_clock_rate,device__attribute_global_memory_bus_width,"
      "gpc__cycles_elapsed.avg.per_second,dram__cycles_elapsed.avg.per_second,dram__sectors_read.sum\n"
      ",,,,,,,,,Ghz,Ghz,sector\n0,dense,8,6,5242880,56,1650000,8001000,320,1.05,7.50,4\n");
  EXPECT_EQ(parse_json(compare("suite/one.pattern a4500.csv --json").out, "output")["config"],
            "rtx3090 (sm.count=56, gpu.clock_mhz=1050, l2.size=5MiB, dram.channel_bandwidth=25)");
}

TEST_F(CompareCommand, SaysWhenTheGpuIsAGuess) {
  const std::pair<const char*, const char*> files[] = {
      {"ID,Kernel Name,CC,Metric Name,Metric Value\n0,dense,12.0,dram__sectors_op_read.sum,4\n",
       "a guess: rtx5090 is of the family"},
      {"ID,Kernel Name,Metric Name,Metric Value\n0,dense,dram__sectors_read.sum,4\n", "do not name their GPU"},
      {"input,gpu,dram__sectors_read.sum\none.pattern,NVIDIA H100 PCIe,4\n", "a guess: h100 describes"}};
  for (const auto& [text, note] : files) {
    workspace_.write("counters.csv", text);
    EXPECT_THAT(compare("suite/one.pattern counters.csv --json").out, HasSubstr(note));
    EXPECT_THAT(compare("suite/one.pattern counters.csv --csv").out, HasSubstr(note));
  }
}

TEST(ComparedGpu, ANameAloneGivesItsFamily) {
  const std::pair<const char*, const char*> gpus[] = {{"Tesla K80", "kepler"},
                                                      {"GeForce GTX 1070", "pascal"},
                                                      {"Tesla P100-PCIE-16GB", "pascal"},
                                                      {"TITAN V", "v100"},
                                                      {"Quadro RTX 4000", "t4"},
                                                      {"NVIDIA RTX A4000", "rtx3090"},
                                                      {"NVIDIA RTX 4000 Ada Generation", "rtx4090"},
                                                      {"NVIDIA A30", "a100"},
                                                      {"NVIDIA L20", "rtx4090"},
                                                      {"NVIDIA L40", "l40s"},
                                                      {"NVIDIA A10G", "a10"},
                                                      {"NVIDIA GeForce RTX 3060 Ti", "rtx3060"},
                                                      {"Orin", "orin"},
                                                      {"NVIDIA GB200", "b200"},
                                                      {"NVIDIA GeForce RTX 5080", "rtx5090"},
                                                      {"Some GPU 7", "h100"}};
  for (const auto& [name, preset] : gpus) {
    const Config config = config_for_comparison({}, {.device = {.name = name}});
    EXPECT_EQ(config.name, preset) << name;
    EXPECT_THAT(config.notes, testing::ElementsAre(HasSubstr("with --config"))) << name;
  }
}

TEST(ComparedGpu, TheNameOfAPresetsOwnGpuIsNoGuess) {
  const std::pair<const char*, const char*> gpus[] = {{"NVIDIA A10", "a10"},
                                                      {"NVIDIA A100-SXM4-40GB", "a100"},
                                                      {"NVIDIA L4", "l4"},
                                                      {"NVIDIA L40S", "l40s"},
                                                      {"NVIDIA B200", "b200"},
                                                      {"NVIDIA GeForce RTX 3060", "rtx3060"},
                                                      {"NVIDIA GeForce RTX 5090", "rtx5090"}};
  for (const auto& [name, preset] : gpus) {
    const Config config = config_for_comparison({}, {.device = {.name = name}});
    EXPECT_EQ(config.name, preset) << name;
    EXPECT_THAT(config.notes, testing::IsEmpty()) << name;
  }
}

TEST(ComparedGpu, IsThatOfTheCountersWhereTheTraceIsOfAnotherOrOnlyNamesItsCode) {
  const CounterFile counters{.device = {.name = "NVIDIA A100-SXM4-40GB"}};
  EXPECT_EQ(config_for_comparison({.compute_capability = 70, .is_code_target = true}, counters).name, "a100");
  const Config config = config_for_comparison({.name = "Tesla T4", .compute_capability = 75, .sms = 40}, counters);
  EXPECT_EQ(config.name, "a100");
  EXPECT_THAT(config.notes, testing::ElementsAre(HasSubstr("captured on another GPU")));
}

TEST_F(CompareCommand, ReadsCompressedCountersAndHandsEitherKindOfReportToNcu) {
  workspace_.write("ncu.csv", fmt::format("ID,Kernel Name,Metric Name,Metric Value\n0,dense,{},4\n", kLoadSectors));
  workspace_.write("bin/ncu", "#!/bin/sh\ncat ncu.csv\n");
  workspace_.shell("chmod +x bin/ncu; touch a.ncu-rep a.ncu-repz; gzip -k ncu.csv");
  for (const std::string file : {"a.ncu-rep", "a.ncu-repz", "ncu.csv.gz"}) {
    EXPECT_EQ(workspace_.shell("PATH=$PWD/bin:$PATH warpline compare suite/one.pattern --tolerance 0 " + file).status,
              0)
        << file;
  }
}

TEST_F(CompareCommand, MeasuresDramWritesInARunOfTheirOwnBehindADecoy) {
  // It adds lines of its own if it must replay, and to the first kernel that it profiles.
  workspace_.write("bin/ncu", R"(#!/bin/sh
all="$*"
while [ "$1" != --log-file ]; do shift; done
{
  echo "ID,Kernel Name,Metric Name,Metric Value"
  writes=70005
  case $all in *decoy*) echo "0,decoy,dram__sectors_write.sum,70000"; writes=5;; esac
  case $all in *dram__sectors_read*) echo "1,dense,dram__sectors_read.sum,9"; writes=70005;; esac
  echo "1,dense,dram__sectors_write.sum,$writes"
} >"$2"
)");
  workspace_.shell("chmod +x bin/ncu");
  const char* const before = std::getenv("PATH");
  const std::string path = before != nullptr ? before : "";
  setenv("PATH", workspace_.path("bin").c_str(), 1);
  const ProfileOptions options{
      .metrics = {"dram__sectors_read.sum", "dram__sectors_write.sum"}, .kernels = {"dense"}, .decoy = "decoy"};
  const CounterFile counted = profile_program({"program"}, options);
  setenv("PATH", path.c_str(), 1);
  ASSERT_EQ(counted.kernels.size(), 1);
  EXPECT_EQ(counted.kernels[0].metrics, (Metrics{{"dram__sectors_read.sum", 9}, {"dram__sectors_write.sum", 5}}));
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

TEST_F(CompareCommand, ACapturedTransformerLayerHasTheCopiesAndTheTrafficOfTheHardware) {
  const Outcome outcome = workspace_.shell(
      "warpline compare '" + source_path("traces/captured/h100-layer.csv").string() +
      "' --tolerance l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum=0"
      " --tolerance l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum=0 --tolerance global_counts=0"
      " --tolerance smsp__inst_executed.sum=1 --tolerance dram_reads=3 --tolerance l2_reads=10 --tolerance cycles=10");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("exact on 11 of 11"));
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

TEST_F(CompareCommand, TheSummarySaysWhyItsFiguresDifferAndCutsNothing) {
  std::string table =
      "input,dram__sectors_read.sum,dram__sectors_write.sum,lts__t_sectors.sum,lts__t_sectors_lookup_hit.sum,"
      "lts__t_sectors_lookup_miss.sum\n";
  for (const char* name : {"a", "b", "c", "d"}) {
    workspace_.write(fmt::format("{}.pattern", name), "float a[32]; kernel k<<<1, 32>>> { a[threadIdx.x] = 0; }");
    table += fmt::format("{}.pattern,200000,100,1000,500,900\n", name);
  }
  workspace_.write("four.csv", table);
  const std::string text = compare("four.csv --details").out;
  EXPECT_THAT(text, testing::ContainsRegex("DRAM write sectors +0 +100 +100.0 +%\n"));
  EXPECT_THAT(text, testing::ContainsRegex("DRAM write sectors, % +4 +0.05 +0.05 +0.05"));
  EXPECT_THAT(text, HasSubstr("a share of all DRAM traffic"));
  EXPECT_THAT(text, HasSubstr("do not add up"));
  EXPECT_THAT(text, testing::Not(HasSubstr("...")));
}

}  // namespace
}  // namespace warpline::test
