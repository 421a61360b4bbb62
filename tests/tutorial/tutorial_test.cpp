// The output that the docs print is what their commands print today.
#include <gmock/gmock.h>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/lessons/teach.h"
#include "tests/support/workspace.h"
#include "tests/tutorial/up_to_date.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;

// In a console block, a line that starts with "$ " is a command, and the other lines are output.
std::string with_fresh_output(const char* file) {
  const Workspace work;
  create_directory_symlink(source_path("traces"), work.path("traces"));
  const std::string page = read_text_file(source_path(file));
  std::string fresh;
  bool in_console = false;
  for (const std::string_view line : split(trim(page), '\n')) {
    const bool is_fence = line.starts_with("```");
    if (is_fence) in_console = line == "```console";
    const bool is_command = in_console && line.starts_with("$ ");
    if (!in_console || is_fence || is_command) fresh += std::string(line) + '\n';
    if (!is_command) continue;
    const Outcome outcome = work.shell("set -o pipefail; " + std::string(line.substr(2)));
    EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.err;
    fresh += outcome.out;
  }
  return fresh;
}

TEST(Docs, TheTutorialPrintsWhatItsCommandsDo) {
  expect_up_to_date("docs/tutorial.md", with_fresh_output("docs/tutorial.md"));
}

TEST(Docs, TheManualOfExplainPrintsWhatItsCommandsDo) {
  expect_up_to_date("docs/explain.md", with_fresh_output("docs/explain.md"));
  expect_up_to_date("docs/advice.md", with_fresh_output("docs/advice.md"));
}

TEST(Docs, TheSummaryOfAProgramIsWhatRunPrints) {
  expect_up_to_date("docs/whole-programs.md", with_fresh_output("docs/whole-programs.md"));
}

TEST(Docs, ThePictureIsWhatExplainDraws) {
  const Workspace work;
  const std::string command = "warpline explain 'a[i * 4]' --block 1024 --grid 2048 --svg explain.svg";
  EXPECT_THAT(read_text_file(source_path("docs/explain.md")), HasSubstr(command));
  work.shell(command);
  expect_up_to_date("docs/images/explain.svg", work.read("explain.svg"));
}

TEST(Lessons, TheTutorialTakesEachOne) {
  const std::string tutorial = read_text_file(source_path("docs/tutorial.md"));
  for (const Lesson& lesson : all_lessons())
    EXPECT_THAT(tutorial, HasSubstr("$ warpline lesson " + lesson.name + " --tables"));
}

TEST(Lessons, ShowMeasurementsOnlyWhenTheyRunUnchangedOnThatGpu) {
  const auto tables = [](const std::string& options) {
    return Workspace().shell("warpline lesson broadcast --tables " + options).out;
  };
  EXPECT_THAT(tables("--config h100"), HasSubstr("measured"));
  for (const char* change : {"-D GROUPS=8", "--set l2.ways=8", "--config h200"}) {
    EXPECT_THAT(tables(change), testing::AllOf(HasSubstr("prefetched"), testing::Not(HasSubstr("measured")))) << change;
  }
}

TEST(Lessons, RunOnAnotherGpu) {
  const std::string text = Workspace().shell("warpline lesson chunks --config t4 -D N=1024 --tables").out;
  EXPECT_THAT(text, HasSubstr("t4"));
  EXPECT_THAT(text, testing::Not(HasSubstr("fermi")));
}

TEST(Lessons, TheirSourceIsAPatternWithoutTheProse) {
  const Workspace work;
  const Outcome outcome =
      work.shell("warpline lesson stride --source > mine.pattern; warpline run mine.pattern -D N=256");
  EXPECT_THAT(outcome.out, HasSubstr("stride_32"));
  EXPECT_THAT(work.read("mine.pattern"),
              testing::AllOf(HasSubstr("// Leaving gaps\nkernel stride_2"), testing::Not(HasSubstr("//:"))));
}

}  // namespace
}  // namespace warpline::test
