#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/html/page.h"
#include "sim/html_report/html_report.h"
#include "sim/html_report/source_view.h"
#include "sim/stream/memory_kernel.h"
#include "tests/explain/explained.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kTwoKernels = R"(float a[65536]; float b[65536];
kernel tidy<<<4, 64>>> { b[threadIdx.x] = a[threadIdx.x]; }
kernel wasteful<<<4, 64>>> {
  float x = a[threadIdx.x * 8];
  b[threadIdx.x + 1] = x;
})";

Json explained_json(const std::string& arguments) {
  const Workspace work;
  work.write("two.pattern", kTwoKernels);
  return Json::parse(work.shell("warpline explain --json " + arguments).out);
}

TEST(ExplainCommand, SetsGpusSideBySide) {
  const Json gpus =
      explained_json("'a[threadIdx.x * 32]' --gpus fermi,kepler,hd6970")["kernels"][0]["instructions"][0]["gpus"];
  ASSERT_EQ(gpus.size(), 3U);
  EXPECT_EQ(gpus[0]["access"]["overfetch"], 32);
  EXPECT_EQ(gpus[1]["access"]["overfetch"], 8);
  EXPECT_EQ(gpus[2]["access"]["bytes_used"], 256);
}

TEST(ExplainCommand, TakesAnExpressionsTypeBlockAndConstants) {
  const Json access = explained_json(
      "'a[threadIdx.x * N + threadIdx.y]' -D N=64 --type double --block 16x16")["kernels"][0]["instructions"][0]
                                                                               ["access"];
  EXPECT_EQ(access["stride"], 512);
  EXPECT_EQ(access["overfetch"], 2);
}

TEST(ExplainCommand, ALineSelectsItsKernelInstructionsAndFixes) {
  const Json kernels = explained_json("two.pattern --line two.pattern:4")["kernels"];
  ASSERT_EQ(kernels.size(), 1U);
  ASSERT_EQ(kernels[0]["instructions"].size(), 1U);
  ASSERT_EQ(kernels[0]["fixes"].size(), 1U);
  EXPECT_EQ(kernels[0]["fixes"][0]["kind"], "split");
}

TEST(ExplainCommand, FitsEightyColumnsAndHasNoColourInAPipe) {
  const Workspace work;
  for (const char* arguments :
       {"'a_long_array_name[hash(i)]' --config hd6970 --gpus fermi,hd6970", "'a[i * 5 + 99999999]' --type char",
        "'s[i * 2]' --shared --type float4", "'a[i + 3]' --set l1.line_size=512", "'a[0]'"}) {
    const Outcome outcome = work.shell(std::string("warpline explain ") + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
    for (const std::string_view line : split(outcome.out, '\n')) EXPECT_LE(line.size(), 80U) << line;
  }
}

TEST(ExplainCommand, BadInputNamesTheRemedy) {
  const Workspace work;
  work.write("two.pattern", kTwoKernels);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"explain 'a[i]' --block 16x", "as 256 or 16x16"},
      {"explain 'a[i]' --block 0", "as 256 or 16x16"},
      {"explain 'a[i]' --gpus h100,fermy", "fermi"},
      {"explain two.pattern --line 1", "no access runs at that --line"},
      {"explain two.pattern --line twelve", "kernel.cu:12"},
      {"explain two.pattern --shared", "describes an index expression"},
      {"explain two.pattern --kernel none", "no kernel matches"},
      {"explain - --gpus h100", "save it to a file"},
      {"lesson strid", "the nearest is 'stride'"},
      {"lesson --tables", "needs a lesson's name"},
      {"run two.pattern --html missing/report.html", "missing/report.html"}};
  for (const auto& [command, message] : cases) {
    const Outcome outcome = work.shell("warpline " + command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

// Each site is one scattered load. Kernels differ in how many warps make them.
KernelPtr kernel_with_sites(const std::string& name, std::uint32_t sites, std::uint32_t warps) {
  auto kernel = std::make_shared<MemoryKernel>(Launch{.name = name, .block = {32 * warps}});
  for (std::uint32_t line = 1; line <= sites; ++line) {
    const std::uint32_t site = kernel->add_site({.pc = line, .space = Space::Global, .width = 4, .line = line});
    for (std::uint32_t warp = 0; warp < warps; ++warp) {
      kernel->add(0, warp, {.mask = first_lanes(32), .base = Address{warp} << 20U, .stride = 132, .site = site});
    }
  }
  return kernel;
}

TEST(Recorder, KeepsTheSlowestLaunchOfTheSlowestKernels) {
  std::vector<Event> launches;
  for (std::uint32_t warps = 1; warps <= 20; ++warps) {
    launches.emplace_back(kernel_with_sites(fmt::format("k{}", warps % 10), 1, warps));
  }
  launches.emplace_back(kernel_with_sites("k0", 1, 1));
  const Explanation explanation =
      explain({.config = plain_gpu()}, std::make_unique<MemorySource>(launches), {.advises = false});
  std::vector<std::size_t> kept;
  for (const ExplainedKernel& kernel : explanation.kernels) kept.push_back(kernel.launch);
  EXPECT_THAT(kept, testing::ElementsAre(12, 13, 14, 15, 16, 17, 18, 19));
  EXPECT_THAT(explanation.notes, testing::Contains(HasSubstr("8 of 21 launches")));
}

TEST(Recorder, TrafficOverTimeAndLatenciesAddUpToTheCounters) {
  const Explanation explanation =
      explain_pattern("float a[262144]; kernel k<<<64, 256>>> { a[blockIdx.x * 4096 + threadIdx.x * 16] += 1; }");
  const ExplainedKernel& kernel = explanation.kernels.at(0);
  const Counters& total = kernel.result.total;
  Activity::Slice sums{};
  for (const Activity::Slice& slice : kernel.activity.slices()) {
    for (std::size_t link = 0; link < sums.size(); ++link) sums[link] += slice[link];
  }
  EXPECT_THAT(sums, testing::ElementsAre(32 * total.sectors(), 32 * total.l2_sectors(), 32 * total.dram_sectors()));
  EXPECT_LE(kernel.activity.slices().size(), 160U);
  const std::vector<std::uint64_t>& bins = kernel.activity.latency_bins();
  EXPECT_EQ(std::accumulate(bins.begin(), bins.end(), std::uint64_t{0}), total.load_requests);
  const std::vector<Request>& samples = costliest(explanation).samples;
  ASSERT_EQ(samples.size(), 8U);
  EXPECT_EQ(samples.front().block + samples.front().warp, 0U);
  EXPECT_GE(samples.back().block, 32U);
}

TEST(Recorder, DramNeverServesFasterThanItsChannelsCan) {
  const Config config = load_config("h100");
  auto source = open_pattern(R"(float4 a[524288];
    kernel k<<<2048, 256>>> { float4 x = a[blockIdx.x * 256 + threadIdx.x]; })",
                             "test.pattern");
  const Activity activity = explain({.config = config}, std::move(source), {.advises = false}).kernels.at(0).activity;
  const auto busiest =
      std::ranges::max(activity.slices(), {}, [](const auto& slice) { return slice[Activity::IntoDram]; });
  const double rate = busiest[Activity::IntoDram] / activity.slice_cycles() * config.gpu.clock_mhz / 1000;
  const double peak = config.dram.channels * config.dram.channel_bandwidth;
  EXPECT_THAT(rate / peak, testing::AllOf(testing::Gt(0.8), testing::Lt(1.01)));
}

TEST(Html, StaysSmallAndSaysWhatItLeavesOut) {
  MemorySource source({kernel_with_sites("many", 900, 1)});
  RunOptions options;
  Recorder recorder(plain_gpu(), options);
  const std::string page = run_html(simulate(source, plain_gpu(), options), recorder, "many.wlt");
  EXPECT_LT(page.size(), 12 * kMiB);
  EXPECT_THAT(page, HasSubstr("cheaper instructions are not drawn"));
  EXPECT_THAT(page, HasSubstr("750 cheaper instructions are left out"));
}

TEST(Html, QuotesOnlySourceFilesAndOnlyNearTheirAccesses) {
  const Workspace work;
  const std::string text = "far away\n\n\n\n\n\nx = a[i] < b;\n";
  const auto view_of = [&](const std::filesystem::path& file) {
    KernelResult kernel;
    kernel.sites.push_back({.site = {.file = file.string(), .line = 7, .text = "a[i]"}});
    return source_view(kernel, work.path("input.wlt"), [](std::uint32_t) { return ""; });
  };
  const std::string quoted = view_of(work.write("kernel.cu", text));
  EXPECT_THAT(quoted, HasSubstr("x = a[i] &lt; b;"));
  EXPECT_THAT(quoted, Not(HasSubstr("far away")));
  create_symlink(work.write("notes.txt", text), work.path("link.cu"));
  for (const char* other : {"notes.txt", "link.cu", "missing.cu"}) {
    EXPECT_THAT(view_of(work.path(other)), testing::AllOf(HasSubstr("load a[i]"), Not(HasSubstr("x = a")))) << other;
  }
}

TEST(Html, FindsASourceBesideTheTraceAndRefusesOneThatWasEdited) {
  const Workspace work;
  const auto view_with = [&](const char* text) {
    work.write("traces/src/kernel.cu", text);
    KernelResult kernel;
    kernel.sites.push_back({.site = {.file = "/elsewhere/src/kernel.cu", .line = 2, .text = "x = a[i + 1];"}});
    return source_view(kernel, work.path("traces/app.wlt"), [](std::uint32_t) { return ""; });
  };
  for (const char* same : {"// above\n\tx = a[i + 1];\r\n", "// above\nx = a[i +\n    1];\n"}) {
    EXPECT_THAT(view_with(same), testing::AllOf(HasSubstr("// above"), Not(HasSubstr("has changed")))) << same;
  }
  for (const char* edited : {"// above\n\nx = a[i + 1];\n", "// above\nx = a[i + 2];\n", "// above"}) {
    EXPECT_THAT(view_with(edited),
                testing::AllOf(HasSubstr("has changed"), HasSubstr("load x = a[i + 1];"), Not(HasSubstr("// above"))))
        << edited;
  }
}

TEST(Html, TheDramColumnAddsUpToTheKernel) {
  KernelResult kernel = {.total = {.dram_read_sectors = 32, .dram_write_sectors = 64}, .dirty_sectors = 128};
  kernel.sites.push_back({.counters = {.prefetch_requests = 1, .dram_read_sectors = 32}});
  EXPECT_THAT(source_view(kernel, "app.wlt", [](std::uint32_t) { return ""; }),
              testing::ContainsRegex("1.00 KiB.*Write-backs.*2.00 KiB.*Whole kernel.*3.00 KiB.*Still dirty.*4.00 KiB"));
}

TEST(Html, CharactersThatXmlForbidsAreReplaced) { EXPECT_EQ(html::escape("a\uFFFF\uFFFE<"), "a\uFFFD\uFFFD&lt;"); }

TEST(Reports, EachStatesItsConditions) {
  const Workspace work;
  work.write("two.pattern", std::string("const int N = 1;") + kTwoKernels);
  const auto says = [&](const std::string& command) {
    return work.shell("warpline " + command + " two.pattern -D N=7 --kernel tidy --set l2.ways=8").out;
  };
  const auto states = [](const char* l2) {
    return testing::AllOf(HasSubstr(l2), HasSubstr("N=7"), HasSubstr("tidy"), HasSubstr("l2.ways=8"));
  };
  for (const std::string command : {"run", "sweep --vary l2.banks=40,80"}) {
    EXPECT_THAT(says(command + " --html page.html"), states("warm L2"));
    EXPECT_THAT(work.read("page.html"), states("warm L2"));
    EXPECT_THAT(says(command + " --cold --csv --html page.html"), states("cold L2"));
    EXPECT_THAT(work.read("page.html"), states("cold L2"));
  }
  EXPECT_THAT(says("explain --svg picture.svg"), states("empty L2"));
  EXPECT_THAT(work.read("picture.svg"), states("empty L2"));
  EXPECT_EQ(Json::parse(says("run --json"))["conditions"].dump(),
            R"({"cold":false,"define":{"N":"7"},"kernel":"tidy"})");
  EXPECT_EQ(Json::parse(says("explain --json"))["conditions"]["cold"], true);
  work.write("warm.json", says("run --json"));
  work.write("cold.json", says("run --json --cold"));
  EXPECT_THAT(work.shell("warpline diff warm.json cold.json").out,
              testing::ContainsRegex("A: .*warm L2.*B: .*cold L2"));
}

TEST(Html, LeavesTheRunsOwnReportUnchanged) {
  const Workspace work;
  work.write("two.pattern", kTwoKernels);
  EXPECT_EQ(work.shell("warpline run two.pattern --html report.html").out, work.shell("warpline run two.pattern").out);
  EXPECT_THAT(work.read("report.html"), HasSubstr("Split a[] into an array for each field"));
}

}  // namespace
}  // namespace warpline::test
