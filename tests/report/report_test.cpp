#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "sim/base/csv.h"
#include "sim/base/text.h"
#include "sim/report/csv_report.h"
#include "sim/report/json_report.h"
#include "sim/report/text_report.h"
#include "sim/report/words.h"
#include "tests/support/simulation.h"

namespace warpline::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

RunResult strided_run(std::string_view settings = "") {
  return run_pattern(R"(float tidy[1024]; float sparse[8192];
    kernel gather<<<4, 256>>> {
      __shared__ float tile[512];
      int t = blockIdx.x * 256 + threadIdx.x;
      tile[threadIdx.x * 2] = tidy[t];
      tidy[t] = sparse[t * 8];
    })",
                     plain_gpu(settings));
}

RunResult run_with_names(const std::string& name) {
  RunResult run = strided_run();
  run.config.name = run.config.gpu.name = name;
  KernelResult& kernel = run.kernels[0];
  kernel.launch.name = kernel.arrays[0].name = kernel.sites[0].site.text = kernel.sites[0].site.file = name;
  kernel.notes = {name};
  return run;
}

TEST(TextReport, SaysWhatEachLineAndArrayMoves) {
  const std::string text = run_text(strided_run());
  EXPECT_THAT(text, ContainsRegex("global loads +64 +18.0 +8.00 KiB +36.0 KiB +22.2%"));
  EXPECT_THAT(text, ContainsRegex("DRAM\n  6 load sparse\\[t \\* 8\\] +32 +32.0 +12% +0% +0% +32.0 KiB"));
  EXPECT_THAT(text, ContainsRegex("DRAM\n  sparse +32 "));
  EXPECT_THAT(text, HasSubstr("32 requests take 64 passes over the banks, 32 of them for conflicts"));
}

TEST(TextReport, SaysHowManyRowsItLeavesOut) {
  EXPECT_THAT(run_text(strided_run(), 1), HasSubstr("and 2 more (--top 3)"));
  EXPECT_THAT(run_text(strided_run(), 0), Not(HasSubstr("sparse")));
}

TEST(TextReport, SaysWhatIsChangedAndNotValidated) {
  const std::string text = run_text(strided_run("l2.size=0"));
  EXPECT_THAT(text, HasSubstr("plain with l2.size=0B"));
  EXPECT_THAT(text, HasSubstr("L2 off"));
  EXPECT_THAT(text, HasSubstr("not validated"));
}

TEST(Reports, EveryStoredByteIsWrittenBackOrStillDirty) {
  const RunResult run = run_pattern(R"(float a[16384]; float b[1048576];
    kernel small<<<64, 256>>> { a[blockIdx.x * 256 + threadIdx.x] = 1; }
    kernel large<<<4096, 256>>> { b[blockIdx.x * 256 + threadIdx.x] = 1; })",
                                    plain_gpu());
  const Json kernels = run_json(run)["kernels"];
  EXPECT_EQ(kernels[0]["summary"]["dram_write_bytes"], 0);
  EXPECT_EQ(kernels[0]["dirty_bytes"], 64 * kKiB);
  EXPECT_EQ(kernels[1]["earlier_write_back_bytes"], 64 * kKiB);
  EXPECT_EQ(kernels[1]["instructions"][0]["summary"]["dram_write_bytes"].get<Bytes>() +
                kernels[1]["dirty_bytes"].get<Bytes>(),
            4 * kMiB);
  EXPECT_THAT(run_text(run), ContainsRegex("still dirty in L2 +64.0 KiB.*earlier write-backs +64.0 KiB"));
}

TEST(TextReport, FitsEightyColumnsWithLongNamesAndLargeCounts) {
  std::string name;
  for (int word = 0; word < 40; ++word) name += "véry long ";
  RunResult run = run_with_names(name);
  for (int doubling = 0; doubling < 25; ++doubling) {
    run.kernels[0].total += Counters(run.kernels[0].total);
    run.kernels[0].sites[0].counters += Counters(run.kernels[0].sites[0].counters);
  }
  run.kernels.push_back(run.kernels[0]);
  const std::string text = run_text(run);
  for (const std::string_view line : split(text, '\n')) EXPECT_LE(display_width(line), 80) << line;
}

TEST(Reports, NamesFromAnInputStayText) {
  const RunResult run = run_with_names("=cmd|\x1b[2J\r\n\xFF\"");
  for (const std::string& report : {run_text(run), run_csv(run), json_text(run_json(run))}) {
    EXPECT_EQ(report.find_first_of("\x1b\r\xFF"), std::string::npos);
  }
  const std::string csv = run_csv(run);
  for (const std::string_view line : split(csv, '\n')) {
    EXPECT_THAT(split_csv_row(line, ','), testing::Each(Not(testing::StartsWith("="))));
  }
}

TEST(JsonReport, CarriesEveryCounterAndNullForARateOfNothing) {
  const RunResult run = strided_run();
  const Json kernel = run_json(run)["kernels"][0];
  for (const CounterInfo& counter : kCounters) {
    EXPECT_EQ(kernel["counters"][std::string(counter.name)], run.kernels[0].total.*counter.field) << counter.name;
  }
  EXPECT_EQ(kernel["ncu"]["l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"], 1152);
  EXPECT_EQ(kernel["instructions"][0]["line"], 6);
  EXPECT_EQ(kernel["arrays"][0]["summary"]["efficiency"], 12.5);
  EXPECT_TRUE(kernel["arrays"][0]["summary"]["l1_write_hit_rate"].is_null());
}

TEST(CsvReport, EachScopeAddsUpToTheKernel) {
  const std::string csv = run_csv(strided_run());
  const auto lines = split(trim(csv), '\n');
  const std::vector<std::string> header = split_csv_row(lines[0], ',');
  std::map<std::string, int> sectors;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string> cells = split_csv_row(line, ',');
    ASSERT_EQ(cells.size(), header.size());
    const auto cell = [&](const char* name) { return cells.at(std::ranges::find(header, name) - header.begin()); };
    sectors[cell("scope")] += std::stoi(cell("load_sectors"));
  }
  EXPECT_EQ(sectors, (std::map<std::string, int>{{"kernel", 1152}, {"instruction", 1152}, {"array", 1152}}));
  EXPECT_EQ(std::set(header.begin(), header.end()).size(), header.size());
}

// One line with a load of each array, each unrolled into two instructions.
KernelResult kernel_of_one_line(const std::string& code) {
  KernelResult kernel;
  for (const char* array : {"values", "columns", "values", "columns"}) {
    kernel.sites.push_back({.index = static_cast<std::uint32_t>(kernel.sites.size()),
                            .site = {.space = Space::Global, .file = "k.cu", .line = 7, .text = code},
                            .arrays = {array},
                            .counters = {.load_requests = 100, .load_sectors = 400}});
  }
  return kernel;
}

TEST(TextReport, ALineKeepsItsCodeAndHasOneRowForEachArray) {
  const std::string code = "sum += values[i] * vector[columns[i]];";
  const std::string text = kernel_text(kernel_of_one_line(code));
  for (const char* array : {"values", "columns"})
    EXPECT_THAT(text, HasSubstr("\n  7 load " + code + " (" + array + ")\n   "));
  EXPECT_THAT(text, ContainsRegex("\\(values\\)\n +200 +4.0 [^\n]*\n[^\n]*\\(columns\\)\n +200 +4.0 [^\n]*\n$"));
}

TEST(TextReport, ACopyThatOnlyReadsHasItsHitRateInL2) {
  KernelResult kernel;
  kernel.sites.push_back(
      {.counters = {.bulk_requests = 1, .bulk_sectors = 8, .l2_read_sectors = 8, .l2_read_hits = 6}});
  EXPECT_THAT(kernel_text(kernel), HasSubstr("75%"));
}

TEST(TextReport, SaysWhyNeighbouringFiguresDiffer) {
  const auto text_of = [](const Counters& total) {
    std::string text = kernel_text({.l2_size = kMiB, .total = total});
    std::ranges::replace(text, '\n', ' ');
    return text;
  };
  const Counters plain = {.load_requests = 1, .load_sectors = 8, .l2_read_sectors = 8, .dram_read_sectors = 8};
  const std::pair<const char*, Counters> reasons[] = {
      {"L1 misses", {.load_sectors = 8}},
      {"neighbouring sectors", {.l2_overfetch_sectors = 8, .dram_read_sectors = 8}},
      {"partly written", {.dram_read_sectors = 8, .dram_fill_sectors = 8}},
      {"pass L1 by", {.bulk_requests = 1}},
      {"wide", {.shared_load_requests = 1, .shared_load_passes = 4}}};
  for (auto [words, counters] : reasons) {
    EXPECT_THAT(text_of(plain), Not(HasSubstr(words)));
    EXPECT_THAT(text_of(counters += plain), HasSubstr(words));
  }
}

TEST(TextReport, NamesABroadcastThatIsNotRankedAsWaste) {
  EXPECT_THAT(run_text(run_pattern("float a[64]; kernel k<<<1, 32>>> { a[threadIdx.x] = a[32]; }", plain_gpu())),
              HasSubstr("load a[32] (a broadcast)"));
  EXPECT_THAT(run_text(strided_run()), Not(HasSubstr("broadcast")));
}

TEST(Words, AgreeWithTheirNumber) {
  EXPECT_EQ(counted(1, "pass") + ", " + counted(2, "pass") + ", " + counted(1000, "launch"),
            "1 pass, 2 passes, 1,000 launches");
  EXPECT_EQ(listed(std::vector<std::string>{"1", "2", "3"}), "1, 2 and 3");
}

}  // namespace
}  // namespace warpline::test
