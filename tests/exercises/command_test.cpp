#include "sim/base/csv.h"
#include "sim/base/text.h"
#include "tests/exercises/checking.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

class CheckCommand : public testing::Test, protected Workspace {
 protected:
  void SetUp() override {
    starter_ = warpline({"check", "stride_change", "--code"}).out;
    solved_ = edited(starter_, {{"threadIdx.x * 32 + blockIdx.x", "blockIdx.x * 256 + threadIdx.x"}});
    ASSERT_EQ(shell("mkdir -p class/student{1,2,3}/ flat").status, 0);
  }

  // The student, exercise and result of each row.
  std::vector<std::string> results_in(const std::string& file) const {
    std::vector<std::string> rows;
    const std::string text = read(file);
    for (const std::string_view line : split(trim(text), '\n'))
      rows.push_back(join(std::span<const std::string>(split_csv_row(line, ',')).first(3), " "));
    return {rows.begin() + 1, rows.end()};
  }

  std::string starter_;
  std::string solved_;
};

TEST_F(CheckCommand, ListsExercisesAndPrintsOne) {
  EXPECT_THAT(warpline({"check"}).out, AllOf(HasSubstr("stride_predict"), HasSubstr("tiling_change")));
  EXPECT_THAT(warpline({"check", "stride"}).out, AllOf(HasSubstr("stride_change"), Not(HasSubstr("tiling"))));
  EXPECT_THAT(warpline({"check", "Stride-Change"}).out,
              AllOf(HasSubstr("for each load (now 32)"), Not(HasSubstr("Block 0 should"))));
  EXPECT_THAT(warpline({"check", "stride_change", "--hints"}).out, HasSubstr("2. Block 0 should"));
  EXPECT_THAT(warpline({"check", "stride_predict"}).out, Not(HasSubstr("16")));
  EXPECT_THAT(starter_, Not(HasSubstr("Hint")));
}

TEST_F(CheckCommand, IsWhereALessonEnds) {
  EXPECT_THAT(warpline({"lesson", "stride", "-D", "N=256"}).out,
              testing::EndsWith("stride_change         Close the gaps between lanes\n"));
}

TEST_F(CheckCommand, ExitsWithTheVerdict) {
  write("solved.pattern", solved_);
  write("starter.pattern", starter_);
  EXPECT_EQ(warpline({"check", "stride_change", "solved.pattern"}).status, 0);
  EXPECT_EQ(warpline({"check", "stride_change", "starter.pattern"}).status, 1);
  EXPECT_EQ(warpline({"check", "placement_predict", "96", "KiB"}).status, 0);
  EXPECT_EQ(warpline({"check", "stride_predict", "4"}).status, 1);
  EXPECT_EQ(warpline({"check", "stride_change", "absent.pattern"}).status, 2);
  EXPECT_THAT(warpline({"check", "stride_predict", "sixteen"}).err, HasSubstr("a number in digits"));
  EXPECT_THAT(warpline({"check", "stride_change", "4"}).err, HasSubstr("a file of changed code"));
  EXPECT_THAT(warpline({"check", "stride_chnage"}).err, HasSubstr("the nearest is 'stride_change'"));
  EXPECT_THAT(warpline({"check", "solved.pattern", "stride_change"}).err, HasSubstr("sets no task"));
}

TEST_F(CheckCommand, GradesAFileForEachStudentWhateverTheyHold) {
  write("flat/student1.pattern", solved_);
  write("flat/student2 - stride_change.cu", starter_);
  write("flat/student3.docx", {"PK\3\4\0", 5});
  write("flat/student4.pattern", std::string(200'000, 'x'));
  write("flat/=1+1.pattern", "");
  write("flat/.DS_Store", "");
  ASSERT_EQ(shell("mkfifo flat/student5.pattern && ln -s student1.pattern flat/student6.pattern").status, 0);
  for (int run = 0; run < 2; ++run) {
    const Outcome outcome = warpline({"check", "stride_change", "flat", "--csv", "flat/grades.csv"});
    EXPECT_THAT(outcome.out, HasSubstr("1 passed, 6 failed and 0 missing")) << outcome.err;
  }
  EXPECT_THAT(read("flat/grades.csv"),
              AllOf(HasSubstr("\n'=1+1,stride_change,fail,0,The answer is empty."),
                    HasSubstr("\nstudent1,stride_change,pass,1,"),
                    HasSubstr("student2 - stride_change.cu,,At most 4 sectors for each load,32,"),
                    HasSubstr("not plain text"), HasSubstr("larger than 64"), HasSubstr("a link or a device")));
}

TEST_F(CheckCommand, GradesSeveralExercisesWithAFolderForEachStudent) {
  write("lab1.pattern", warpline({"check", "offset_predict", "--source"}).out);
  write("class/student1/stride_change.pattern", solved_);
  write("class/student1/stride_change.pdf", "%PDF");
  write("class/student1/LAB1 (1).TXT", "student1\r\n9 sectors\r\n");
  write("class/student2/lab1.txt", "9");
  write("class/student2/lab1-old.txt", "8");
  write("class/student2/lab12.txt", "9");
  write("class/student4_lab1.txt", "8");
  const Outcome outcome = warpline({"check", "lab1.pattern", "stride_change", "class", "--csv", "grades.csv"});
  EXPECT_THAT(outcome.err, HasSubstr("lab12.txt is not graded"));
  EXPECT_THAT(results_in("grades.csv"),
              ElementsAre("student1 lab1 pass", "student1 stride_change pass", "student2 lab1 fail",
                          "student2 stride_change missing", "student3 lab1 missing", "student3 stride_change missing",
                          "student4 lab1 fail", "student4 stride_change missing"));
}

TEST_F(CheckCommand, KnowsAStudentUnderTheNamesThatFilesAreGiven) {
  const std::string exercise = warpline({"check", "offset_predict", "--source"}).out;
  write("lab1.pattern", exercise);
  write("flat/lab1.pattern", exercise);
  EXPECT_THAT(warpline({"check", "stride_change"}).out, HasSubstr("--code > stride_change_answer.pattern"));
  for (const char* name : {"Joe_stride_change_answer", "smith_123_789_stride_change", "2027_stride_change_ann"})
    write(std::string("flat/") + name + ".pattern", solved_);
  for (const char* name : {"joe-lab1 (1)", "smith_LATE_123_456_lab1-1", "2027_lab1_bob"})
    write(std::string("flat/") + name + ".txt", "9");
  ASSERT_EQ(shell("mkdir flat/kim").status, 0);
  write("flat/kim/answer.pattern", solved_);
  warpline({"check", "lab1.pattern", "stride_change", "flat", "--csv", "grades.csv"});
  EXPECT_THAT(
      results_in("grades.csv"),
      ElementsAre("2027__ann lab1 missing", "2027__ann stride_change pass", "2027__bob lab1 pass",
                  "2027__bob stride_change missing", "Joe lab1 pass", "Joe stride_change pass", "kim lab1 missing",
                  "kim stride_change missing", "smith_123 lab1 pass", "smith_123 stride_change pass"));
  EXPECT_THAT(read("grades.csv"), HasSubstr("If the answer is in answer.pattern, rename that."));
}

TEST_F(CheckCommand, NeverWritesGradesOverAnInput) {
  write("flat/student1.csv", "16");
  const std::string exercise = warpline({"check", "stride_predict", "--source"}).out;
  write("lab1.pattern", exercise);
  for (const char* target : {"flat/student1.csv", "lab1.pattern"})
    EXPECT_EQ(warpline({"check", "lab1.pattern", "flat", "--csv", target}).status, 2) << target;
  EXPECT_EQ(read("flat/student1.csv"), "16");
  EXPECT_EQ(read("lab1.pattern"), exercise);
}

}  // namespace
}  // namespace warpline::test
