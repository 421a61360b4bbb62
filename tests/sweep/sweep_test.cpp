#include "sim/base/csv.h"
#include "sim/base/text.h"
#include "tests/sweep/fixture.h"

namespace warpline::test {
namespace {

using Sweeps = SweepTest;

TEST_F(Sweeps, EachPointEqualsARunWithTheSameOptions) {
  const Json points = rows("--vary config=v100,h100 --vary l2.size=32KiB,1MiB --vary STRIDE=1,2 --set l2.ways=4");
  ASSERT_EQ(points.size(), 8);
  for (const Json& point : points) {
    const Json run = Json::parse(
        work.warpline({"run", "twice.pattern", "--json", "--config", point["config"], "--set", "l2.ways=4", "--set",
                       "l2.size=" + point["l2.size"].dump(), "-D", "STRIDE=" + point["STRIDE"].dump()})
            .out)["kernels"][0];
    EXPECT_EQ(point["cycles"], run["cycles"]);
    for (const auto& counter : run["counters"].items()) EXPECT_EQ(point[counter.key()], counter.value());
  }
  EXPECT_GT(points[0]["dram_read_bytes"], points[2]["dram_read_bytes"]);
}

TEST_F(Sweeps, SamplingReachesEachPointAndGivesItAnotherId) {
  const Json sampled = rows("--vary l2.ways=2,4 --sample");
  EXPECT_THAT(sampled[1]["notes"].get<std::string>(), HasSubstr("Not sampled"));
  EXPECT_NE(sampled[1]["point"], rows("--vary l2.ways=2,4")[1]["point"]);
}

TEST_F(Sweeps, TheNumberOfJobsChangesNothing) {
  EXPECT_EQ(sweep("--vary l2.banks=1..9 --csv -j 1").out, sweep("--vary l2.banks=1..9 --csv -j 4").out);
}

TEST_F(Sweeps, TheBaselineIsTheUnvariedValueElseTheFirstUnlessChosen) {
  EXPECT_THAT(column(rows("--set l2.ways=4 --vary l2.ways=2,4"), "baseline"), ElementsAre(false, true));
  EXPECT_THAT(column(rows("--vary STRIDE=2,1"), "baseline"), ElementsAre(false, true));
  EXPECT_THAT(column(rows("--vary l2.ways=2,3"), "baseline"), ElementsAre(true, false));
  const Json points = rows("--vary dram.latency=400,800 --baseline dram.latency=8e2");
  EXPECT_DOUBLE_EQ(
      points[0]["time_change"].get<float>(),
      static_cast<float>(100 * (points[0]["cycles"].get<double>() / points[1]["cycles"].get<double>() - 1)));
  EXPECT_THAT(sweep("--vary l2.ways=2,3 --baseline l2.ways=5").err, HasSubstr("not a point"));
}

TEST_F(Sweeps, TheCsvHasARowForEachPointAndKernel) {
  work.write("two.pattern", std::string(kTwicePattern) + "kernel second<<<1, 32>>> { out[threadIdx.x] = 0; }");
  const std::string csv = work.shell("warpline sweep two.pattern --vary l1.size=64KiB,128KiB --csv").out;
  const std::vector<std::string_view> lines = split(trim(csv), '\n');
  ASSERT_EQ(lines.size(), 5);
  EXPECT_THAT(std::string(lines[0]), testing::StartsWith("input,l1.size,config,launch,kernel,"));
  EXPECT_THAT(std::string(lines[4]), testing::StartsWith("two.pattern,131072,h100,2,second,"));
  EXPECT_EQ(split_csv_row(lines[4], ',').size(), split_csv_row(lines[0], ',').size());
}

TEST_F(Sweeps, InvalidAndFailingPointsAreReportedAndTheRestGoOn) {
  const Outcome outcome = sweep("--vary l1.line_size=48,64 --vary STRIDE=1,9 --json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("invalid point l1.line_size=48, STRIDE=1 (and 1 more): l1.line_size cannot be"));
  EXPECT_THAT(outcome.err, HasSubstr("failed point l1.line_size=64B, STRIDE=9: twice.pattern:7"));
  const Json points = Json::parse(outcome.out);
  EXPECT_THAT(column(points, "baseline"), ElementsAre(false, false, true, false));
  EXPECT_GT(points[2]["cycles"], 0);
  EXPECT_THAT(points[3]["error"].get<std::string>(), HasSubstr("twice.pattern:7"));
}

TEST_F(Sweeps, WhatNeedsTheInputToCheckIsCheckedBeforeAnyRun) {
  for (const char* options : {"sm.max_warps=4,64", "l2.persist_window=inn,in", "config=h100,h101"}) {
    EXPECT_THAT(sweep(std::string("--vary ") + options).err, HasSubstr("invalid point")) << options;
  }
  EXPECT_THAT(sweep("--vary mark.inn=streaming").err, HasSubstr("invalid point mark.inn=streaming"));
}

TEST_F(Sweeps, BadUsageIsRefusedWithARemedy) {
  const auto refusal = [&](const std::string& options) {
    const Outcome outcome = sweep(options);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  };
  EXPECT_THAT(refusal(""), HasSubstr("--vary"));
  EXPECT_THAT(refusal("--vary STRID=1"), HasSubstr("'STRIDE'"));
  EXPECT_THAT(refusal("--vary l2.ways=1 --vary L2.WAYS=2"), HasSubstr("varied twice"));
  EXPECT_THAT(refusal("--vary l2.ways=1..999 --vary l2.banks=1..999"), HasSubstr("past the limit"));
  EXPECT_THAT(refusal("--vary l2.ways=1 --metric dram_byte"), HasSubstr("'dram_bytes'"));
  EXPECT_THAT(refusal("--vary l2.ways=1 --shard 0/2"), HasSubstr("1/8"));
  EXPECT_THAT(refusal("--vary l2.ways=1 --slurm"), HasSubstr("--out"));
  EXPECT_THAT(refusal("--vary l2.ways=1 --html no/such/page.html"), HasSubstr("cannot write"));
  EXPECT_THAT(refusal("- --vary l2.ways=1"), HasSubstr("pipe"));
}

TEST_F(Sweeps, AMarkCanBeVaried) {
  work.write("twice.pattern", "float in[32]; float out[32]; kernel k<<<1, 32>>> { out[0] = in[0] + in[1]; }");
  EXPECT_THAT(column(rows("--vary mark.in=none,uncached"), "load_hits"), ElementsAre(1, 0));
}

TEST_F(Sweeps, AStudyFileEqualsItsCommandLineAndOptionsOverrideIt) {
  work.write("my studies/é.json",
             "\xEF\xBB\xBF// why\r\n" + std::string(R"({"Inputs": "../twice.pattern", "config": "v100",
      "set": {"l2": {"ways": 4}}, "define": {"STRIDE": 2}, "mark": {"in": "streaming"}, "cold": true,
      "vary": {"l2.size": "32KiB..64KiB", "dram.latency": [400, 500]}, "baseline": {"dram.latency": 500}})"));
  EXPECT_EQ(work.shell("warpline sweep 'my studies/é.json' --csv").out,
            sweep("--config v100 --set l2.ways=4 -D STRIDE=2 --mark in=streaming --cold --vary l2.size=32KiB,64KiB "
                  "--vary dram.latency=400,500 --baseline dram.latency=500 --csv")
                .out);
  EXPECT_THAT(
      column(Json::parse(work.shell("warpline sweep my*/é.json --vary dram.latency=9 --json").out), "dram.latency"),
      ElementsAre(9, 9));
  work.write("typo.json", R"({"inputs": ["twice.pattern"], "varry": {}})");
  EXPECT_THAT(work.warpline({"sweep", "typo.json"}).err, HasSubstr(R"(typo.json: "varry": a study has no such field)"));
}

TEST_F(Sweeps, AMistakeInAStudyNamesItsFileAndOneInAnOptionDoesNot) {
  const auto complaint = [&](const Json& change, const std::string& options = "") {
    Json study = {{"inputs", "twice.pattern"}, {"vary", {{"l2.ways", "8,16"}}}};
    study.update(change);
    work.write("study.json", study.dump());
    return work.shell("warpline sweep study.json " + options).err;
  };
  const std::pair<const char*, const char*> mistakes[] = {{R"({"vary": {"l2.sise": "1MiB..2MiB"}})", R"("vary": )"},
                                                          {R"({"vary": {"STRID": "1,2"}})", R"("vary": )"},
                                                          {R"({"vary": {"l2.ways": "8..2"}})", R"("vary": )"},
                                                          {R"({"set": {"l2.ways": "many"}})", R"("set": )"},
                                                          {R"({"config": "h1000"})", R"("config": )"},
                                                          {R"({"inputs": "absent.wlt"})", R"("inputs": )"},
                                                          {R"({"metrics": "secunds"})", R"("metrics": )"},
                                                          {R"({"kernel": "["})", R"("kernel": )"},
                                                          {R"({"baseline": {"l2.ways": 4}})", R"("baseline": )"},
                                                          {R"({"mark": {"inn": "streaming"}})", "invalid point"},
                                                          {R"({"vary": {}})", "nothing is varied"},
                                                          {R"({"inputs": []})", "there is no input"}};
  for (const auto& [change, place] : mistakes) {
    EXPECT_THAT(complaint(Json::parse(change)), HasSubstr(std::string("study.json: ") + place)) << change;
  }
  for (const char* option : {"--set l2.sise=1", "--config h1000", "--vary l2.ways=8..2"}) {
    EXPECT_THAT(complaint({{"config", "t4"}}, option),
                testing::AllOf(HasSubstr("error"), Not(HasSubstr("study.json"))));
  }
}

TEST_F(Sweeps, TheTableFitsATerminal) {
  const std::string text = sweep("--vary l2.size=1MiB,50MiB --vary dram.latency=400,800").out;
  EXPECT_THAT(text, HasSubstr("baseline"));
  for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), 80) << line;
}

TEST_F(Sweeps, ThePageHasALineForOneKeyAndAMapForTwoAndKeepsTextAsText) {
  work.write("<b>.pattern", kTwicePattern);
  work.shell("warpline sweep '<b>.pattern' --vary l2.ways=1..3 --metric seconds --html line.html");
  sweep("--vary l2.ways=1..3 --vary l2.banks=1,2 --metric seconds --html map.html");
  EXPECT_EQ(work.shell("grep -o '<circle' line.html | wc -l; grep -o '<rect' map.html | wc -l").out, "3\n6\n");
  EXPECT_THAT(work.read("line.html"), testing::AllOf(HasSubstr("&lt;b&gt;.pattern"), Not(HasSubstr("<b>")),
                                                     Not(HasSubstr("http")), Not(HasSubstr("<script"))));
}

TEST_F(Sweeps, NoHeaderOrValueIsCut) {
  for (const char* name : {"a config with a long name 1.json", "a config with a long name 2.json"})
    work.write(name, "{}");
  const std::string text = sweep(
                               "--vary l2.prefetcher=none,next_line --vary l2.replacement=lru,srrip "
                               "--vary config='a config with a long name 1.json,a config with a long name 2.json'")
                               .out;
  EXPECT_THAT(text, testing::ContainsRegex("l2.prefetcher +l2.replacement +config"));
  EXPECT_THAT(text, Not(HasSubstr("...")));
}

}  // namespace
}  // namespace warpline::test
