#include "tests/sweep/fixture.h"

namespace warpline::test {
namespace {

class Diffs : public SweepTest {
 protected:
  Outcome diff(const std::string& a, const std::string& b, const std::string& options = "") const {
    return work.shell("warpline run --json " + a + " >a.json; warpline run --json " + b +
                      " >b.json; warpline diff a.json b.json " + options);
  }

  static std::vector<Json> rows_of(const Outcome& outcome, const char* scope, const char* metric) {
    const Json all = Json::parse(outcome.out)["rows"];
    std::vector<Json> found;
    std::ranges::copy_if(all, std::back_inserter(found),
                         [&](const Json& row) { return row["scope"] == scope && row["metric"] == metric; });
    return found;
  }
};

TEST_F(Diffs, AChangeOfCacheShowsTheKeyAndTheLineThatItMoves) {
  const std::string text = diff("twice.pattern", "twice.pattern --set l2.size=32KiB").out;
  EXPECT_THAT(text, testing::ContainsRegex("l2.size +50MiB +32KiB"));
  EXPECT_THAT(text, HasSubstr("twice.pattern:7 load"));
  EXPECT_THAT(text, testing::ContainsRegex("DRAM read +64.0 KiB +128 KiB +\\+100.0%"));
}

TEST_F(Diffs, ALevelThatOnlyOneSideHasIsShown) {
  const std::string with_l3 = "twice.pattern --set l2.size=32KiB --set level.l3.size=4MiB --set level.l3.latency=450";
  EXPECT_THAT(diff("twice.pattern", with_l3).out, testing::ContainsRegex("L3 hit +- +50.0%"));
  const std::vector<Json> rows = rows_of(diff("twice.pattern", with_l3, "--json"), "kernel", "level.l3.read_sectors");
  EXPECT_THAT(column(rows, "a"), ElementsAre(nullptr));
  EXPECT_THAT(column(rows, "b"), ElementsAre(4096));
}

TEST_F(Diffs, AResultDoesNotDifferFromItself) {
  EXPECT_THAT(diff("twice.pattern", "twice.pattern").out, HasSubstr("Lines: 0 of 2 differ"));
}

TEST_F(Diffs, LinesArePairedThoughTheyMoveOrChangeAndKernelsThoughRenamed) {
  const std::string arrays = "float in[1024]; float out[32]; float more[32];\n";
  work.write("old.pattern", arrays + "kernel slow<<<1, 32>>> {\n out[threadIdx.x] = in[threadIdx.x * 8]; }");
  work.write("new.pattern", arrays +
                                "kernel fast<<<1, 32>>> {\n more[0] = 0;\n out[threadIdx.x] = in[threadIdx.x]; }\n"
                                "kernel extra<<<1, 32>>> { more[0] = 0; }");
  const Outcome outcome = diff("old.pattern", "new.pattern", "--json");
  const std::vector<Json> lines = rows_of(outcome, "line", "sectors_per_request");
  EXPECT_THAT(column(lines, "a"), ElementsAre(32, nullptr, 4));
  EXPECT_THAT(column(lines, "b"), ElementsAre(4, 1, 4));
  EXPECT_EQ(lines[0]["change"], -87.5);
  EXPECT_EQ(lines[0]["location_b"], "new.pattern:4");
  EXPECT_THAT(column(rows_of(outcome, "kernel", "cycles"), "kernel"), ElementsAre("slow -> fast", "extra"));
  EXPECT_THAT(work.shell("warpline diff a.json b.json").out, HasSubstr("only in B: extra"));
  EXPECT_THAT(work.shell("warpline diff a.json b.json --csv").out, HasSubstr(",sectors_per_request,32,4,-87.5\n"));
}

TEST_F(Diffs, PointsOfASweepCanBeCompared) {
  sweep("--vary STRIDE=1,2 --out saved");
  EXPECT_THAT(work.shell("warpline diff saved/points/*").out, testing::ContainsRegex("define.STRIDE +[12] +[12]"));
}

TEST_F(Diffs, AnythingElseIsRefusedWithTheWayToSaveAResult) {
  diff("twice.pattern", "twice.pattern");
  work.write("other.json", R"({"kernels": 3})");
  work.shell(R"(sed 's/"cycles": /"cycles": -/' a.json >negative.json)");
  for (const char* file : {"twice.pattern", "other.json", "negative.json"}) {
    const Outcome outcome = work.warpline({"diff", "a.json", file});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(std::string(file) + ": not a saved result"));
  }
}

TEST_F(Diffs, SettingsThatDifferOnlyAtTheirEndsAreShownWhole) {
  const std::string named = "twice.pattern --set gpu.name=a-name-that-is-much-too-long-for-any-column-of-a-table-";
  const std::string text = diff(named + "1", named + "2 --set crossbar.read_bytes_per_cycle=8").out;
  EXPECT_THAT(text, testing::ContainsRegex("A: [a-z-]*table-1\n +B: [a-z-]*table-2\n"));
  EXPECT_THAT(text, HasSubstr("crossbar.read_bytes_per_cycle"));
}

}  // namespace
}  // namespace warpline::test
