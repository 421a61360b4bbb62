#include <gmock/gmock.h>

#include "sim/base/text.h"
#include "sim/compare/comparison_report.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kCycles = "gpc__cycles_elapsed.max";

PredictedKernel predicted_kernel(const std::string& name, double cycles, std::uint32_t blocks = 1) {
  return {{.name = name, .grid = {blocks}}, {{kCycles, cycles}}};
}

MeasuredKernel measured_kernel(const std::string& name, double cycles, std::optional<Dim3> grid = {}) {
  return {.name = name, .grid = grid, .metrics = {{kCycles, cycles}}};
}

using CyclePairs = std::vector<std::pair<double, double>>;

CyclePairs paired_cycles(const Comparison& comparison) {
  CyclePairs cycles;
  for (const KernelPair& pair : comparison.pairs)
    cycles.emplace_back(pair.predicted.at(kCycles), pair.measured.at(kCycles));
  return cycles;
}

std::optional<double> error_in(const std::string& measure, const Metrics& predicted, const Metrics& measured) {
  const auto difference = std::ranges::find(standard_measures(), measure, &Measure::name)
                              ->difference({.predicted = predicted, .measured = measured});
  return difference ? std::optional(difference->error) : std::nullopt;
}

std::vector<KernelPair> pairs_off_by(const std::vector<double>& percents) {
  std::vector<KernelPair> pairs;
  pairs.reserve(percents.size());
  for (const double percent : percents)
    pairs.push_back({.predicted = {{kCycles, 100 + percent}}, .measured = {{kCycles, 100}}});
  return pairs;
}

TEST(Matching, EverySpellingOfANameIsTheSameKernel) {
  for (const char* name :
       {"_ZN2ns4copyIfEEvPKT_", "void ns::copy<float>(const float *)", "copy", "ns::copy<float>",
        "void <unnamed>::copy<unsigned int=4>(int (*)[2])", "std::enable_if<(1), void>::type copy<1>(int)"}) {
    EXPECT_EQ(bare_kernel_name(name), "copy") << name;
  }
}

TEST(Matching, ANameOfThousandsOfLettersMeetsItsFunction) {
  const std::string name = "_ZN7cutlass6KernelI2000" + std::string(2000, 'x') + "EEvv";
  EXPECT_EQ(paired_cycles(match_kernels("t", {predicted_kernel(name, 1), predicted_kernel("g", 2)},
                                        {measured_kernel("g", 20), measured_kernel("Kernel", 10)})),
            (CyclePairs{{1, 10}, {2, 20}}));
}

TEST(Matching, TemplatesShapesAndOrderTellLaunchesApart) {
  const Comparison comparison =
      match_kernels("t",
                    {predicted_kernel("void f<int>(int const*)", 1), predicted_kernel("void f<char>(char const*)", 2),
                     predicted_kernel("g()", 3, 8), predicted_kernel("g()", 4, 16), predicted_kernel("g()", 5, 16),
                     predicted_kernel("h()", 6)},
                    {measured_kernel("f<char>(const char *)", 20), measured_kernel("g", 40, Dim3{16}),
                     measured_kernel("g", 50, Dim3{16}), measured_kernel("g", 0, Dim3{99}), measured_kernel("f", 10)});
  EXPECT_EQ(paired_cycles(comparison), (CyclePairs{{1, 10}, {2, 20}, {4, 40}, {5, 50}}));
  EXPECT_THAT(comparison.only_predicted, ElementsAre(HasSubstr("g, grid (8, 1, 1)"), HasSubstr("h,")));
  EXPECT_THAT(comparison.only_measured, ElementsAre("t: g"));
}

TEST(Matching, AnAverageMeetsTheAverageOfItsLaunches) {
  MeasuredKernel average = measured_kernel("f", 25);
  average.is_average = true;
  EXPECT_EQ(paired_cycles(match_kernels("t", {predicted_kernel("f", 10), predicted_kernel("f", 30)}, {average})),
            (CyclePairs{{20, 25}}));
}

TEST(Matching, RowsWithNoNameFollowTheLaunches) {
  EXPECT_EQ(paired_cycles(match_kernels("t", {predicted_kernel("b", 1), predicted_kernel("a", 2)},
                                        {measured_kernel("", 10), measured_kernel("", 20)})),
            (CyclePairs{{1, 10}, {2, 20}}));
}

TEST(Matching, TwoLoneKernelsArePairedWithANote) {
  const Comparison comparison = match_kernels("t", {predicted_kernel("model", 1)}, {measured_kernel("real", 2)});
  EXPECT_THAT(comparison.pairs.at(0).notes, ElementsAre(HasSubstr("real")));
}

TEST(Measures, HitRatesDifferInPointsAndNeedTraffic) {
  const auto l1 = [](double all, double hit) {
    return Metrics{{"l1tex__t_sectors.sum", all}, {"l1tex__t_sectors_lookup_hit.sum", hit}};
  };
  EXPECT_EQ(error_in("l1_hit_rate", l1(2000, 500), l1(1000, 300)), -5);
  EXPECT_EQ(error_in("l1_hit_rate", l1(2000, 500), l1(999, 300)), std::nullopt);
  Metrics with_rate = l1(2000, 500);
  with_rate["l1tex__t_sector_hit_rate.pct"] = 25;
  EXPECT_EQ(error_in("l1_hit_rate", with_rate, {{"l1tex__t_sector_hit_rate.pct", 21}}), 4);
}

TEST(Measures, DramWritesAreSetAgainstAllDramTraffic) {
  const auto dram = [](double reads, double writes) {
    return Metrics{{"dram__sectors_read.sum", reads}, {"dram__sectors_write.sum", writes}};
  };
  EXPECT_EQ(error_in("dram_writes", dram(0, 30000), dram(190000, 10000)), 10);
}

TEST(Measures, ASummaryHasTheMeanTheNinetiethPercentileAndTheWorst) {
  const ErrorSummary summary = summarise(metric_measure(kCycles), pairs_off_by({0, -1, 2, -55, 3, 4, 5, 6, 7, 17}));
  EXPECT_EQ(summary.exact, 1);
  EXPECT_DOUBLE_EQ(summary.mean, 10);
  EXPECT_DOUBLE_EQ(summary.percentile_90, 17);
  EXPECT_DOUBLE_EQ(summary.worst, 55);
  EXPECT_EQ(summary.worst_pair, 3);
}

TEST(KnownDifferences, SharedRequestsAreExplainedOnEitherSide) {
  const auto notes_on = [](const std::string& operation, double predicted) {
    const std::string metric = "smsp__inst_executed_op_shared_" + operation + ".sum";
    ComparisonReport report;
    report.comparison.pairs.push_back({.predicted = {{metric, predicted}}, .measured = {{metric, 10}}});
    return join(known_differences(report), " ");
  };
  for (const char* operation : {"ld", "st"}) {
    EXPECT_THAT(notes_on(operation, 9), HasSubstr("no lane is active"));
    EXPECT_THAT(notes_on(operation, 10), testing::Not(HasSubstr("shared requests")));
    EXPECT_THAT(notes_on(operation, 11), HasSubstr("stmatrix"));
  }
}

TEST(Tolerances, ANamedLimitOverridesTheGeneralOne) {
  const auto pairs = pairs_off_by({10, -20});
  EXPECT_FALSE(Tolerances({"5"}).check(pairs).at(0).passed());
  EXPECT_TRUE(Tolerances({"5", "Cycles = 15%"}).check(pairs).at(0).passed());
  EXPECT_FALSE(Tolerances({"gpc__cycles_elapsed.max=14"}).check(pairs).at(0).passed());
}

TEST(Tolerances, ALimitThatChecksNothingIsRefused) {
  EXPECT_THAT(error_of([] { Tolerances({"cycle=5"}).check(pairs_off_by({1})); }), HasSubstr("'cycles'"));
  EXPECT_THAT(error_of([] { Tolerances({"5"}).check({}); }), HasSubstr("no kernel has"));
  EXPECT_THAT(error_of([] { Tolerances({"-1"}).check({}); }), HasSubstr("not a limit"));
}

}  // namespace
}  // namespace warpline::test
