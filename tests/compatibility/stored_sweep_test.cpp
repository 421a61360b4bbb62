#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>

#include "sim/base/csv.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "tests/support/workspace.h"

// Release 1.0.0 ran sweep-1/study.json into sweep-1/saved, and printed report.csv from it. suite-1 is a saved
// suite, which came after that release. Never write them again.
namespace warpline::test {
namespace {

std::string stored_sweep(const std::string& name) { return source_path("tests/compatibility/sweep-1") / name; }

std::vector<std::string> csv_cells(const std::string& csv) {
  const std::vector<std::string_view> lines = split(trim(csv), '\n');
  const std::vector<std::string> header = split_csv_row(lines.at(0), ',');
  std::vector<std::string> cells;
  for (std::size_t row = 1; row < lines.size(); ++row) {
    const std::vector<std::string> values = split_csv_row(lines[row], ',');
    for (std::size_t column = 0; column < header.size(); ++column) {
      cells.push_back(std::to_string(row) + " " + header[column] + "=" + values.at(column));
    }
  }
  std::sort(cells.begin(), cells.end());
  return cells;
}

TEST(StoredSweep, ItsReportKeepsEveryCell) {
  const std::vector<std::string> then = csv_cells(read_text_file(stored_sweep("report.csv")));
  const std::vector<std::string> now =
      csv_cells(Workspace().warpline({"sweep", "--report", stored_sweep("saved"), "--csv"}).out);
  std::vector<std::string> lost;
  std::set_difference(then.begin(), then.end(), now.begin(), now.end(), std::back_inserter(lost));
  EXPECT_THAT(lost, testing::IsEmpty());
  EXPECT_THAT(now, testing::Contains("3 dram_change=100"));
}

TEST(StoredSweep, ASuiteKeepsItsMeans) {
  const std::filesystem::path suite = source_path("tests/compatibility/suite-1");
  const Outcome outcome = Workspace().warpline({"sweep", "--report", suite / "saved", "--means", "--csv"});
  EXPECT_THAT(csv_cells(outcome.out), testing::IsSupersetOf(csv_cells(read_text_file(suite / "means.csv"))));
}

TEST(StoredSweep, ItsReportStatesItsConditions) {
  EXPECT_THAT(Workspace().warpline({"sweep", "--report", stored_sweep("saved")}).out,
              testing::HasSubstr("Conditions: cold L2"));
}

TEST(StoredSweep, ItsPointsCanBeCompared) {
  const Outcome outcome = Workspace().warpline(
      {"diff", stored_sweep("saved/points/03c8190f9551ae6c.json"), stored_sweep("saved/points/3188df32d18710fc.json")});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("DRAM read +128 KiB +64.0 KiB"));
}

TEST(StoredSweep, ItsStudyFileRunsIntoItsFolder) {
  const Workspace work;
  copy(std::filesystem::path(stored_sweep("saved")), work.path("saved"), std::filesystem::copy_options::recursive);
  const Outcome outcome = work.warpline({"sweep", stored_sweep("study.json"), "--out", "saved"});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("128KiB +1 .* baseline"));
  EXPECT_THAT(outcome.err, testing::HasSubstr("4 of 6 points have no result"));
}

}  // namespace
}  // namespace warpline::test
