#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/trace/wlt/writer.h"
#include "tests/overview/launches.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string steps_pattern(int steps) {
  std::string text = R"(const int N = 65536; float points[N * 8]; float x[N]; float y[N];
    __global__ void gather(float* in, float* out) { int t = blockIdx.x * 256 + threadIdx.x; out[t] = in[t * 8]; }
    __global__ void scale(float* in, float* out) { int t = blockIdx.x * 256 + threadIdx.x; out[t] = in[t]; }
    kernel tiny<<<1, 32>>> { y[threadIdx.x] = 0; }
  )";
  for (int step = 0; step < steps; ++step)
    text += "gather<<<N / 256, 256>>>(points, x); scale<<<N / 256, 256>>>(x, y);\n";
  return text + "kernel last<<<1, 32>>> { x[threadIdx.x] = 0; }";
}

class WholeProgram : public testing::Test {
 protected:
  WholeProgram() { work_.write("steps.pattern", steps_pattern(3)); }

  std::string out(const std::string& arguments) const {
    const Outcome outcome = work_.shell("warpline " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  static std::string first_screen(const std::string& text) {
    constexpr std::size_t kLines = 50;
    const std::vector<std::string_view> lines = split(text, '\n');
    std::string screen;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      EXPECT_LE(display_width(lines[line]), 80U) << lines[line];
      if (line < kLines) screen += std::string(lines[line]) + "\n";
    }
    return screen;
  }

  static std::size_t kernel_reports(const std::string& text) {
    return std::ranges::count_if(split(text, '\n'), [](std::string_view line) { return line.starts_with("Kernel "); });
  }

  const std::string layer_ = fmt::format("'{}'", source_path("traces/captured/layer.wlt").string());
  Workspace work_;
};

TEST_F(WholeProgram, OpensWithTheAnswerAndOnlyTheTopKernelsFollow) {
  const std::string text = out("run steps.pattern --cold");
  EXPECT_THAT(
      first_screen(text),
      AllOf(HasSubstr("Program: 8 launches of 4 kernels take"), ContainsRegex("DRAM\n  gather +3 .*\n  scale +3 "),
            ContainsRegex("steps.pattern:2 load in.* gather +12% used"),
            ContainsRegex("gather +scale \\(x\\) +0 B +768 KiB"), HasSubstr("Fuse gather with scale"),
            ContainsRegex("in[ \n]+gather[ \n]+at[ \n]+steps.pattern:2")));
  EXPECT_EQ(kernel_reports(text), 3);
  EXPECT_EQ(kernel_reports(out("run steps.pattern --all")), 8);
  EXPECT_THAT(out("explain steps.pattern"), testing::StartsWith("Program: 8 launches"));
}

TEST_F(WholeProgram, AFewLaunchesAreAllReportedWithTheirFlows) {
  work_.write("steps.pattern", steps_pattern(1));
  const std::string text = out("run steps.pattern");
  EXPECT_THAT(text, AllOf(Not(HasSubstr("Program:")), ContainsRegex("gather +scale \\(x\\) +256 KiB +0 B")));
  EXPECT_EQ(kernel_reports(text), 4);
}

TEST_F(WholeProgram, AFixsSavingIsForAllLaunchesOfItsKernel) {
  const auto saving = [&](const std::string& options) {
    const Json program = Json::parse(out("run steps.pattern --cold --json " + options))["program"];
    for (const Json& change : program["changes"]) {
      if (change["kernel"] == "gather") return change["seconds_saved"].get<double>();
    }
    return 0.0;
  };
  const double of_three = saving("");
  EXPECT_GT(of_three, 0);
  EXPECT_EQ(saving("-j 1"), of_three);
  work_.write("steps.pattern", steps_pattern(6));
  EXPECT_NEAR(saving("") / of_three, 2, 0.02);
  EXPECT_EQ(saving("--no-fixes"), 0);
}

TEST_F(WholeProgram, JsonAndCsvKeepEveryLaunchAndAddUp) {
  const Json run = Json::parse(out("run steps.pattern --json"));
  ASSERT_EQ(run["kernels"].size(), 8);
  double seconds = 0;
  for (const Json& kernel : run["kernels"]) seconds += kernel["seconds"].get<double>();
  EXPECT_DOUBLE_EQ(run["program"]["total"]["seconds"].get<double>(), seconds);
  EXPECT_EQ(run["kernels"][2]["inflows"],
            Json::parse(R"([{"from_launch": 2, "array": "x", "found_in_l2_bytes": 262144, "read_back_bytes": 0}])"));
  const std::string table = out("run steps.pattern --csv");
  EXPECT_THAT(table, AllOf(ContainsRegex("\n3,scale,array,x,[^\n]*,x,2,262144,0,"), HasSubstr("\n8,last,kernel,")));
}

TEST_F(WholeProgram, ASampleHasNoFlowsAndSaysWhy) {
  EXPECT_THAT(first_screen(out("run steps.pattern -D N=1048576 --sample-blocks 1 --no-fixes")),
              AllOf(HasSubstr("estimates from samples"), Not(HasSubstr("Written by"))));
}

TEST_F(WholeProgram, ALayersFirstScreenSaysWhichOperatorsMoveTheBytes) {
  EXPECT_THAT(
      first_screen(out("run " + layer_)),
      AllOf(ContainsRegex("aten::linear[ \n]+moves[ \n]+most"), ContainsRegex("aten::linear +4 .* MiB"),
            ContainsRegex("aten::scaled_dot_product_attention +1 "), HasSubstr("Changes that would save most")));
  out("run " + layer_ + " --html layer.html");
  const std::string page = work_.read("layer.html");
  EXPECT_LT(page.find("aten::linear moves most"), page.find("<section"));
}

TEST_F(WholeProgram, ARangeChoosesLaunchesInEveryCommand) {
  const Json run = Json::parse(out("run " + layer_ + " --range rms_norm --json"));
  EXPECT_EQ(run["kernels"].size(), 2);
  EXPECT_EQ(run["conditions"]["range"], "rms_norm");
  out("convert " + layer_ + " norms.wlt --range rms_norm");
  EXPECT_THAT(out("info norms.wlt"), AllOf(HasSubstr("Checked: 2 kernels"), HasSubstr("ranges: aten::rms_norm / ")));
  EXPECT_EQ(Json::parse(out("run norms.wlt --json"))["kernels"], run["kernels"]);
  EXPECT_THAT(out("explain " + layer_ + " --range silu --no-fixes"), HasSubstr("--range silu"));
  EXPECT_EQ(Json::parse(out("sweep " + layer_ + " --range silu --vary l2.ways=8 --json")).size(), 1);
  for (const auto& [command, message] : {std::pair("run steps.pattern --range x", "no launch is in a range"),
                                         {"run steps.pattern --range '('", "--range '(' is not a regular expression"},
                                         {"compare steps.pattern a.csv --range x", "--range"}}) {
    EXPECT_THAT(work_.shell(std::string("warpline ") + command).err, HasSubstr(message));
  }
}

TEST_F(WholeProgram, ATableKeepsRangesAndPointers) {
  out("convert " + layer_ + " silu.csv --range silu");
  const Json kernel = Json::parse(out("run silu.csv --json"))["kernels"].at(0);
  EXPECT_EQ(kernel["operator"], "aten::silu");
  EXPECT_EQ(kernel["arrays"], Json::parse(out("run " + layer_ + " --range silu --json"))["kernels"][0]["arrays"]);
}

TEST_F(WholeProgram, WorkingSetsCountEachByteOfABlockOnce) {
  // Attention reads interleaved queries, keys and values, and writes its result, all in one block.
  EXPECT_THAT(out("run " + layer_ + " --range attention --working-sets"),
              AllOf(ContainsRegex("\n  arg[0-9]+/arg[0-9]+/arg[0-9]+ +768 KiB +768 KiB "), HasSubstr("rest of 0x"),
                    ContainsRegex("\n  all +[0-9.]+ MiB +1.00 MiB +256 KiB ")));
}

TEST_F(WholeProgram, NamesFromATraceStayText) {
  const std::string hostile = "=1+1\x1b[2J<img src=x>\"" + std::string(500, 'w');
  std::string bytes;
  wlt::Writer writer([&](std::string_view more) { bytes += more; });
  writer.add(Allocation{"", 4096, 8192});
  for (int launch = 0; launch < 6; ++launch) {
    const Launch named = {.name = hostile, .ranges = {hostile, "aten::" + hostile}, .pointers = {{hostile, 4096}}};
    writer.add(sweeping(named, {{Kind::Load, {4100}}, {Kind::Store, {4096}}}));
  }
  writer.finish();
  work_.write("t.wlt", bytes);
  const std::string text = out("run t.wlt --html t.html");
  EXPECT_THAT(first_screen(text), HasSubstr("Range"));
  EXPECT_THAT(text + out("info t.wlt"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(work_.read("t.html"), AllOf(Not(HasSubstr("<img")), Not(HasSubstr("x>\""))));
  EXPECT_THAT(out("run t.wlt --csv"), Not(ContainsRegex(",\"?=1")));
}

TEST_F(WholeProgram, SaysWhyDramIsIdleAndWhyALargeBoundIsNoChange) {
  const std::string spmv = fmt::format("run '{}'", source_path("traces/captured/spmv.wlt").string());
  EXPECT_THAT(out(spmv), HasSubstr("The data stays in L2"));
  EXPECT_THAT(out(spmv + " --cold"), Not(HasSubstr("The data stays in L2")));
  EXPECT_THAT(out("run --no-fixes " + layer_), HasSubstr("A fusion bound is among the changes only"));
}

}  // namespace
}  // namespace warpline::test
