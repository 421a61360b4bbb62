#include "sim/compare/counters.h"

#include <gmock/gmock.h>

#include "sim/base/error.h"
#include "sim/compare/ncu_command.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr std::string_view kDetailsHeader =
    R"("ID","Process ID","Kernel Name","Block Size","Grid Size","CC","Section Name","Metric Name","Metric Unit",)"
    R"("Metric Value","Rule Name","Rule Description")"
    "\n";

std::string details_row(std::string_view metric, std::string_view unit, std::string_view value, int id = 0) {
  return fmt::format(R"x("{}","7","k(int, int)","(64, 2, 1)","(9, 1, 1)","8.6","S","{}","{}","{}",)x"
                     "\n",
                     id, metric, unit, value);
}

CounterFile details(const std::string& rows) { return parse_counters(std::string(kDetailsHeader) + rows, "f.csv"); }

std::string refusal(const std::string& text) {
  return error_of([&] { parse_counters(text, "f.csv"); });
}

TEST(Counters, ReadsDetailsAmongProgramOutputAndRules) {
  const CounterFile file = parse_counters(
      "==PROF== Connected\nsaid the \"program, loudly\n" + std::string(kDetailsHeader) +
          details_row("Memory Throughput", "%", "61.84") + details_row("Memory Throughput", "Gbyte/s", "1.50") +
          R"x("0","7","k(int, int)","(64, 2, 1)","(9, 1, 1)","8.6","S","","","","Rule","Two)x"
          "\nlines\"\n" +
          details_row("L2 Hit Rate", "%", "n/a") + details_row("Duration", "us", "2.50", 1) + "done, 3, \"\n",
      "f.csv");
  ASSERT_EQ(file.kernels.size(), 2);
  EXPECT_EQ(file.device.compute_capability, 86);
  EXPECT_EQ(file.kernels[0].name, "k(int, int)");
  EXPECT_EQ(file.kernels[0].block, (Dim3{64, 2, 1}));
  EXPECT_THAT(file.kernels[0].metrics,
              ElementsAre(Pair("dram__bytes.sum.per_second", 1.5e9), Pair("memory throughput", 61.84)));
  EXPECT_THAT(file.kernels[1].metrics, ElementsAre(Pair("gpu__time_duration.sum", 2500)));
  EXPECT_TRUE(file.has_rounded_units);
}

TEST(Counters, EveryLocaleGivesTheSameNumbers) {
  const std::array<const char*, 3> locales[] = {{"999.50", "400,000", "1,234,567"},
                                                {"999,50", "400.000", "1.234.567"},
                                                {"999.50", "4,00,000", "12,34,567"},
                                                {"999,50", "400\u202F000", "1 234 567"},
                                                {"999.50", "400'000", "1'234'567"}};
  for (const auto& values : locales) {
    const CounterFile file =
        details(details_row("a__b.sum", "Kbyte", values[0]) + details_row("c__d.avg", "", values[1]) +
                details_row("e__f.sum", "sector", values[2]));
    EXPECT_THAT(file.kernels.at(0).metrics,
                ElementsAre(Pair("a__b.sum", 999500), Pair("c__d.avg", 400000), Pair("e__f.sum", 1234567)));
  }
}

TEST(Counters, ALoneMarkGroupsACountButIsRefusedInAnAverage) {
  EXPECT_EQ(details(details_row("a__b.sum", "sector", "131.072")).kernels[0].metrics.at("a__b.sum"), 131072);
  EXPECT_THAT(refusal(std::string(kDetailsHeader) + details_row("a__b.avg", "", "1,234")),
              HasSubstr("f.csv:2: '1,234' may be"));
  EXPECT_THAT(refusal(std::string(kDetailsHeader) + details_row("a__b", "", "1,5") + details_row("c__d", "", "1.5")),
              HasSubstr("different decimal marks"));
}

TEST(Counters, ReadsTheRawPageInUtf16) {
  const std::string text =
      "\"ID\",\"Kernel Name\",\"device__attribute_display_name\",\"dram__read_bytes\",\"x__list\"\r\n"
      "\"\",\"\",\"\",\"Mbyte\",\"\"\r\n\"0\",\"k\",\"Some GPU\",\"1.25\",\"32.00; 4.00\"\r\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : text) utf16 += {letter, '\0'};
  const CounterFile file = parse_counters(utf16, "f.csv");
  EXPECT_EQ(file.device.name, "Some GPU");
  EXPECT_THAT(file.kernels.at(0).metrics, ElementsAre(Pair("dram__bytes_read.sum", 1.25e6)));
}

TEST(Counters, ASummaryGivesAverages) {
  const CounterFile file = parse_counters(
      "Process ID,Kernel Name,Invocations,Metric Name,Metric Unit,Minimum,Maximum,Average\n"
      "1,k,4,a__b.sum,sector,1.00,9.00,\"1,002.50\"\n",
      "f.csv");
  EXPECT_TRUE(file.kernels.at(0).is_average);
  EXPECT_EQ(file.kernels[0].metrics.at("a__b.sum"), 1002.5);
}

TEST(Counters, NvprofsShapesAgree) {
  for (const char* text :
       {"==1== Metric result:\n\"Device\",\"Kernel\",\"Invocations\",\"Metric Name\",\"Metric Description\",\"Min\","
        "\"Max\",\"Avg\"\n\"GPU X (0)\",\"k(int)\",2,\"gld_efficiency\",\"Some words\",1%,99%,12.500%\n"
        "\"GPU X (0)\",\"k(int)\",2,\"gld_throughput\",\"Some words\",0B/s,9GB/s,2.0KB/s\n",
        "\"Device\",\"Context\",\"Stream\",\"Kernel\",\"Correlation_ID\",\"gld_efficiency\",\"gld_throughput\","
        "\"use\"\n"
        ",,,,,%,KB/s,\n\"GPU X (0)\",\"1\",\"7\",\"k(int)\",5,12.500000,2.000000,\"Low (1)\"\n",
        "Invocations  Metric Name  Metric Description  Min  Max  Avg\nDevice \"GPU X (0)\"\n    Kernel: k(int)\n"
        "  2  gld_efficiency  Some words  1%  99%  12.50%\n  2  gld_throughput  More  0B/s  9GB/s  2.0KB/s\n"
        "  2  use  Use  Low (1)  Low (1)  Low (1)\n"}) {
    const CounterFile file = parse_counters(text, "f");
    EXPECT_EQ(file.format, CounterFormat::Nvprof);
    EXPECT_EQ(file.device.name, "GPU X");
    EXPECT_EQ(file.kernels.at(0).name, "k(int)");
    EXPECT_THAT(file.kernels[0].metrics, ElementsAre(Pair("gld_efficiency", 12.5), Pair("gld_throughput", 2048)));
  }
}

TEST(Counters, ATimelineGivesTheKernelsDurations) {
  const CounterFile file = parse_counters(
      "Start,Duration,Grid X,Grid Y,Grid Z,Device,Context,Name\nus,us,,,,,,\n1.0,1.0,,,,G (0),1,[CUDA memcpy HtoD]\n"
      "2.0,3.264,5,1,1,G (0),1,k(int) [12]\n",
      "f");
  ASSERT_EQ(file.kernels.size(), 1);
  EXPECT_EQ(file.kernels[0].name, "k(int)");
  EXPECT_EQ(file.kernels[0].grid, Dim3{5});
  EXPECT_THAT(file.kernels[0].metrics, ElementsAre(Pair("gpu__time_duration.sum", DoubleEq(3264))));
}

TEST(Counters, ATableReadsBackAsWritten) {
  const CounterFile written{
      .device = {.name = "Some GPU"},
      .kernels = {{.input = "=é, a.pattern", .name = "k", .metrics = {{"a__b.sum", 1e15}, {"c__d", 1.125}}},
                  {.input = "b.wlt", .name = "f(int, \"x\")", .metrics = {{"c__d", 0}}}}};
  const CounterFile read = parse_counters(counter_table(written), "f");
  EXPECT_EQ(read.device, written.device);
  ASSERT_EQ(read.kernels.size(), 2);
  for (const std::size_t i : {0, 1}) {
    EXPECT_EQ(read.kernels[i].input, written.kernels[i].input);
    EXPECT_EQ(read.kernels[i].name, written.kernels[i].name);
    EXPECT_EQ(read.kernels[i].metrics, written.kernels[i].metrics);
  }
}

TEST(Counters, ATableSurvivesASpreadsheet) {
  const CounterFile file = parse_counters(
      "\xEF\xBB\xBFMy counters;;\r\n\r\nInput;A__b.sum;c__d.pct\r\n;;\r\na.pattern;1,2E+06;99,5\r\n", "f");
  EXPECT_THAT(file.kernels.at(0).metrics, ElementsAre(Pair("a__b.sum", 1.2e6), Pair("c__d.pct", 99.5)));
}

TEST(Counters, NcusColumnsMayBeInAnyOrderAndLinesEndInAnyWay) {
  for (const char* text : {"Metric Value,Metric Name,Kernel Name,ID\n\"2,100\",a__b.sum,k,0\n",
                           "==PROF== Connected\rID,Kernel Name,Metric Name,Metric Value\r0,k,a__b.sum,2100\r",
                           "a__b.sum,Kernel Name,ID\nKbyte,,\n2.10,k,0\n"}) {
    EXPECT_THAT(parse_counters(text, "f").kernels.at(0).metrics, ElementsAre(Pair("a__b.sum", 2100))) << text;
  }
}

TEST(Counters, ReadsNcusOldText) {
  const CounterFile file = parse_counters(R"(the program's own --- output
[100] app@host
  evens(const float *, float *), 2022-Jan-01 00:00:00, Context 1, Stream 7
    Section: Command line profiler metrics
    ---------------------- --------------- ------------
    l1tex__t_requests.sum          request           32
    l1tex__t_sectors.sum.p          sector        1,256
    er_second
    Duration                       usecond         2.50
    ---------------------- --------------- ------------
    WRN   Some advice.

  evens(const float *, float *), 2022-Jan-01 00:00:01, Context 1, Stream 7
    Section: Command line profiler metrics
    ---------------------- --------------- ------------
    l1tex__t_requests.sum          request           64
    ---------------------- --------------- ------------
)",
                                          "f");
  ASSERT_EQ(file.kernels.size(), 2);
  EXPECT_EQ(file.kernels[0].name, "evens(const float *, float *)");
  EXPECT_THAT(file.kernels[0].metrics,
              ElementsAre(Pair("gpu__time_duration.sum", 2500), Pair("l1tex__t_requests.sum", 32),
                          Pair("l1tex__t_sectors.sum.per_second", 1256)));
  EXPECT_THAT(file.kernels[1].metrics, ElementsAre(Pair("l1tex__t_requests.sum", 64)));
}

TEST(Counters, NcusNewTextAgreesOnEveryPage) {
  for (const char* text : {R"(  k<2>(int, int) (9, 1, 1)x(64, 2, 1), Context 1, Stream 7, Device 0, CC 8.6
    Section: Memory Workload Analysis
    --------------- ----------- ------------
    Metric Name     Metric Unit Metric Value
    --------------- ----------- ------------
    L1/TEX Hit Rate           %        63.66
    --------------- ----------- ------------

    --------------- ------------ --------
    Metric Name     Metric Value Guidance
    --------------- ------------ --------
    L2 Hit Rate               50 Raise it
    --------------- ------------ --------
)",
                           R"(  k<2>(int, int) (9, 1, 1)x(64, 2, 1), Context 1, Stream 7, Device 0, CC 8.6
  Metric Name                  Metric Unit Metric Value
  ---------------------------- ----------- ------------
  l1tex__t_sector_hit_rate.pct           %        63.66
  ---------------------------- ----------- ------------
)",
                           R"(  k<2>(int, int) (9, 1, 1)x(64, 2, 1), Device 0, CC 8.6, Invocations 3
    Section: Memory Workload Analysis
    --------------- ----------- ------- ------- -------
    Metric Name     Metric Unit Minimum Maximum Average
    --------------- ----------- ------- ------- -------
    L1/TEX Hit Rate           %   60.00   70.00   63.66
    --------------- ----------- ------- ------- -------
)"}) {
    const CounterFile file = parse_counters(text, "f");
    EXPECT_EQ(file.device.compute_capability, 86);
    EXPECT_EQ(file.kernels.at(0).name, "k<2>(int, int)");
    EXPECT_EQ(file.kernels[0].grid, Dim3{9});
    EXPECT_EQ(file.kernels[0].block, (Dim3{64, 2, 1}));
    EXPECT_THAT(file.kernels[0].metrics, ElementsAre(Pair("l1tex__t_sector_hit_rate.pct", 63.66))) << text;
  }
}

TEST(Counters, ADamagedRowIsRefusedWithItsLine) {
  const std::string nvprof = "Device,Kernel,Invocations,Metric Name,Metric Description,Min,Max,Avg\n";
  const std::string launches = "Device,Context,Stream,Kernel,gld_transactions\n,,,,\n";
  const std::string text = "Invocations  Metric Name  Metric Description  Min  Max  Avg\n  Kernel: k\n";
  const std::string ncu = "ID,Process ID,Kernel Name,Grid Size,CC,Metric Name,Metric Value\n";
  const std::pair<std::string, const char*> faults[] = {
      {nvprof + "V100 (0),k,,gld_transactions,Loads,2,2,2\n", "f.csv:2: the column 'invocations' holds ''"},
      {nvprof + "V100 (0),k,1,gld_transactions,Loads,2,2,#REF!\n", "f.csv:2: gld_transactions is '#REF!'"},
      {nvprof + "V100 (0),k,1,gld_transactions,Loads,2,2,\n", "f.csv:2: gld_transactions is ''"},
      {nvprof + "V100 (0),k,1,gld_transactions,Loads,2,2\n", "f.csv:2: the row has 7 of"},
      {nvprof + "V100 (0),k,1,gld_transactions,Loads,2,2,2,100\n", "f.csv:2: the row has 9 cells"},
      {nvprof + "V100 (0),k,1,a_b,Loads,2,2,2\nV100 (0),k\n", "f.csv:3: the row has 2 of"},
      {launches + "V100 (0),x,7,k,2\n", "f.csv:3: the column 'context'"},
      {launches + "V100 (0),1,7,k,2O\n", "f.csv:3: gld_transactions is '2O'"},
      {text + "  gld_transactions  Global Loads  2  2  2\n", "f.csv:3: a row needs"},
      {text + "  1  gld_transactions  Global Loads  2  2\n", "f.csv:3: a row needs"},
      {ncu + "#REF!,7,k,,8.6,a__b.sum,2\n", "f.csv:2: the column 'id'"},
      {ncu + "0,7,,,8.6,a__b.sum,2\n", "f.csv:2: the row names no kernel"},
      {ncu + "0,7,k,,8.6,,2\n", "f.csv:2: the row names no metric"},
      {ncu + "0,7,k,,8.6,dram__sectors_read.sum,\n", "f.csv:2: dram__sectors_read.sum is ''"},
      {ncu + "0,7,k,,8.6,Duration,01.02.2024\n", "f.csv:2: Duration is '01.02.2024'"},
      {ncu + "0,7,k,,08. Jun,a__b.sum,2\n", "f.csv:2: '08. Jun' is not a compute capability"},
      {ncu + "0,7,k,(4,8.6,a__b.sum,2\n", "f.csv:2: '(4' is not a size"},
      {"k, Context 1, Stream 7\n-------- ---- -----\na__b.sum         2x\n", "f.csv:3: a__b.sum is '2x'"},
      {"k, Context 1, Stream 7\n-------- ---- -----\na__b.sum       12", "f.csv:3: the row stops short"},
      {"input,a__b\n#REF!,2\n", "f.csv:2: '#REF!' is a spreadsheet's error"}};
  for (const auto& [bytes, cause] : faults) EXPECT_THAT(refusal(bytes), HasSubstr(cause));
}

TEST(Counters, AValueMayBeFollowedByItsInstances) {
  EXPECT_THAT(details(details_row("a__b.sum", "", "12 (4; 8)") + details_row("c__d.pct", "%", "(100; 0)"))
                  .kernels.at(0)
                  .metrics,
              ElementsAre(Pair("a__b.sum", 12)));
}

TEST(Counters, AnRtx50sDramMetricsHaveTheUsualNames) {
  EXPECT_THAT(details(details_row("dram__sectors_op_read.sum", "sector", "5") +
                      details_row("dram__bytes_op_write.sum", "byte", "64"))
                  .kernels.at(0)
                  .metrics,
              ElementsAre(Pair("dram__bytes_write.sum", 64), Pair("dram__sectors_read.sum", 5)));
  const auto asked_of = [](std::uint32_t capability) {
    return ncu_command({.metrics = {"dram__sectors_write.sum"}, .compute_capability = capability}, "f", {}).back();
  };
  EXPECT_EQ(asked_of(120), "dram__sectors_op_write.sum");
  EXPECT_EQ(asked_of(100), "dram__sectors_write.sum");
}

TEST(Counters, ASavedTableKeepsWhatTheDriverSaid) {
  const CounterFile written{.device = {"Some GPU", 86, 56, 5 * kMiB, 1650, 8001, 320, 48, 16, 65536, 100 * kKiB},
                            .kernels = {{.input = "#a.pattern", .name = "two\nlines", .metrics = {{"a__b.sum", 1}}}}};
  const CounterFile read = parse_counters(counter_table(written), "f");
  EXPECT_EQ(read.device, written.device);
  EXPECT_EQ(read.kernels.at(0).input, "#a.pattern");
  EXPECT_EQ(read.kernels[0].name, "two\nlines");
  EXPECT_EQ(read.kernels[0].metrics, written.kernels[0].metrics);
}

TEST(Counters, RefusalsNameTheCause) {
  EXPECT_THAT(refusal(""), HasSubstr("no counters found"));
  EXPECT_THAT(refusal("==ERROR== ERR_NVGPUCTRPERM - no"), HasSubstr("may not read"));
  EXPECT_THAT(refusal("  Section: Speed\n  Metric Name  Metric Unit\n"), HasSubstr("with --csv"));
  EXPECT_THAT(refusal("input,a__b\nx,1,2\n"), HasSubstr("f.csv:2: a row needs"));
  EXPECT_THAT(refusal("input,a__b\nx,1O\n"), HasSubstr("f.csv:2: a__b is '1O'"));
  EXPECT_THAT(refusal("input,gpu,a__b\nx,A,1\ny,B,1\n"), HasSubstr("a table for each GPU"));
  const std::string whole = std::string(kDetailsHeader) + details_row("a__b.sum", "", "123456");
  EXPECT_THAT(refusal(whole.substr(0, whole.size() - 6)), HasSubstr("cut short"));
}

}  // namespace
}  // namespace warpline::test
