#include "tests/exercises/checking.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

constexpr const char* kGappedCode = R"(float in[64], out[32];
// Kernel: a copy with gaps
kernel gaps<<<1, 32>>> {
  out[threadIdx.x] = in[threadIdx.x * 2];
}
)";

Exercise exercise_with(const std::string& header) {
  return parse_exercise(header + "\n" + kGappedCode, "labs/lab1.pattern");
}

std::string error_in(const std::string& header, const Edits& edits = {}) {
  return error_of([&] { parse_exercise(header + "\n" + edited(kGappedCode, edits), "lab1.pattern"); });
}

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST(ExerciseFile, GivesItsPartsAndHidesTheTeachersComments) {
  const Exercise exercise = exercise_with(R"(// Exercise: Gaps
// GPU: T4 with l2.size = 1,5 MiB, l1.caches_loads=false
// Task: One
//   two.
//
//   Three.
// Goal: sectors <= 4 and store_sectors <= 4
// Hint 1: First.
//   - Second.
// Explanation: Because.
)");
  EXPECT_EQ(exercise.kind, Exercise::Kind::Change);
  EXPECT_EQ(exercise.name, "lab1");
  EXPECT_EQ(exercise.title, "Gaps");
  EXPECT_EQ(exercise.config.l2.size, 1536 * kKiB);
  EXPECT_FALSE(exercise.config.l1.caches_loads);
  EXPECT_THAT(exercise.task, ElementsAre("One two.", "Three."));
  EXPECT_THAT(exercise.goals, ElementsAre("At most 4 sectors for each load", "At most 4 sectors for each store"));
  EXPECT_THAT(exercise.hints, ElementsAre("First.", "Second."));
  EXPECT_EQ(exercise.explanation, "Because.");
  EXPECT_EQ(exercise.code, kGappedCode);
}

TEST(ExerciseFile, IsReadAsItIsSavedAndTyped) {
  const std::string clean =
      std::string("// Exercise: Gaps\n// Task: Count.\n// Predict: sectors\n// Hint: Look.\n") + kGappedCode;
  std::string with_crlf;
  for (const char letter : clean) with_crlf += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const std::string& text :
       {with_crlf, "\xEF\xBB\xBF" + clean, as_utf16(with_crlf), "\n// Autumn term\n\n" + clean,
        "/* Autumn\n term */\n" + clean,
        std::string("/*\n * Exercise: Gaps\n * Count.\n * Predict: sectors\n * Hints:\n *  1. Look.\n */\n") +
            kGappedCode,
        edited(clean,
               {{"// Exercise:", "//TITLE :"}, {"Task: ", ""}, {"// Predict: sectors", "\n  /// predict:  Sectors."}}),
        edited(clean, {{"// Hint: Look.\n", ""}}) + "\n// Hint: Look.\n"}) {
    EXPECT_TRUE(is_exercise(text));
    const Exercise exercise = parse_exercise(text, "lab1.pattern");
    EXPECT_EQ(exercise.title, "Gaps");
    EXPECT_THAT(exercise.task, ElementsAre("Count."));
    EXPECT_THAT(exercise.hints, ElementsAre("Look."));
    EXPECT_EQ(exercise.code, kGappedCode);
  }
  EXPECT_FALSE(is_exercise(kGappedCode));
  EXPECT_FALSE(is_exercise(std::string("// Exercise: 3\n") + kGappedCode));
}

TEST(ExerciseFile, FaultsNameTheLineAndTheRemedy) {
  EXPECT_THAT(error_in("// Exercise: Gaps"), HasSubstr("lab1.pattern: this sets no task"));
  EXPECT_THAT(error_in("// Task: Do.\n// Gaol: sectors <= 4"),
              HasSubstr("lab1.pattern:2: an exercise has no field 'Gaol'; write 'goal:'"));
  EXPECT_THAT(error_in("// Goal: sektors <= 4"),
              HasSubstr("lab1.pattern:1: no figure is named 'sektors'; the nearest is sectors"));
  EXPECT_THAT(error_in("// Goal: be fast"), HasSubstr("sets no bound"));
  EXPECT_THAT(error_in("// Goal: time <= 5"), HasSubstr("write a time in ns, us or ms"));
  EXPECT_THAT(error_in("// Goal: sectors <= 8"),
              HasSubstr(":1: the starting code already meets the goal, since sectors is 8"));
  EXPECT_THAT(error_in("// Predict: passes"), HasSubstr("has no loads from shared memory"));
  EXPECT_THAT(error_in("// Predict: sectors\n// Goal: sectors <= 4"), HasSubstr("make two exercises"));
  EXPECT_THAT(error_in("// Predict: sectors\n// Predict: time"), HasSubstr(":2: 'Predict:' is given twice"));
  EXPECT_THAT(error_in("// Predict: sectors\n// Kernel: gap"), HasSubstr("launches only gaps"));
  EXPECT_THAT(error_in("// Predict: sectors\n// GPU: mine.json"), HasSubstr(":2: no GPU is named 'mine.json'"));
  EXPECT_THAT(error_in("// Predict: sectors\n// GPU: l2.sise=1MiB"), HasSubstr("l2.size"));
  EXPECT_THAT(error_in("// Predict: sectors", {{"1, 32", "100000000, 32"}}), HasSubstr("too much work"));
  EXPECT_THAT(error_in("// Goal: sectors <= 4\n// Scratch: tmp"), HasSubstr("no such global array"));
  EXPECT_THAT(error_in("// Goal: sectors <= 4\n// Setup: in[0] = x[0];"),
              HasSubstr(":2: the setup cannot run: unknown name 'x'"));
  EXPECT_THAT(error_in("// Goal: sectors <= 4", {{"out[threadIdx.x]", "out[0]"}}),
              HasSubstr(":5: the starting code cannot be checked"));
  EXPECT_THAT(error_in("// Goal: sectors <= 4", {{"out[threadIdx.x]", "float v"}}), HasSubstr("stores no result"));
}

TEST(Predictions, AreReadAsStudentsTypeThem) {
  const Exercise sectors = exercise_with("// Predict: sectors");
  for (const char* answer : {"8", "8,0", "8.0\r\n", "\n\n8 sectors\n", "8 Sectors.", "\xEF\xBB\xBF 8", "student1\n8",
                             "Name: student 12\nID: 4711\n8", "4711\nAnswer: 8", "256 / 32 = 8", "about 8",
                             "I think it is 8", "// 32 lanes\n8 # two for each"}) {
    EXPECT_THAT(check_answer(sectors, answer, "a.txt"), Passes()) << answer;
  }
  EXPECT_THAT(check_answer(sectors, as_utf16("8\r\n"), "a.txt"), Passes());
  EXPECT_THAT(check_answer(sectors, kGappedCode, "a.txt"), FailsWith("asks for a prediction"));
  EXPECT_THAT(check_answer(sectors, "eight", "a.txt"), FailsWith("holds no number"));
  EXPECT_THAT(check_answer(sectors, "4 or 8", "a.txt"), FailsWith("more than one number"));
  EXPECT_THAT(check_answer(sectors, "4\n8\n16", "a.txt"), FailsWith("Lines 1 and 2 both hold a number"));
  EXPECT_THAT(check_answer(sectors, "8 bytes", "a.txt"), FailsWith("does not have the unit"));
  EXPECT_THAT(check_answer(sectors, "8,000", "a.txt"), FailsWith("thousands or decimals"));
}

TEST(Predictions, TakeUnits) {
  using exercises::read_quantity;
  using enum exercises::Unit;
  EXPECT_EQ(read_quantity("2 MiB", Size), 2 * kMiB);
  EXPECT_EQ(read_quantity("1,5mb", Size), 1536 * kKiB);
  EXPECT_EQ(read_quantity("2,097,152 bytes from L2", Size), 2 * kMiB);
  EXPECT_EQ(read_quantity("2,048", Count), 2048);
  EXPECT_EQ(read_quantity("2.048", Count), 2048);
  EXPECT_EQ(read_quantity("8x", Factor), 8);
  EXPECT_DOUBLE_EQ(read_quantity("25\u00A0%", Share), 0.25);
  EXPECT_DOUBLE_EQ(read_quantity("25", Share), 0.25);
  EXPECT_DOUBLE_EQ(read_quantity("1 percentage point", Share), 0.01);
  EXPECT_DOUBLE_EQ(read_quantity("3 \u00B5s", Time), 3e-6);
  EXPECT_THAT(error_of([] { read_quantity("0.25", Share); }), HasSubstr("a share or a percentage"));
}

TEST(Predictions, AWrongOneGivesNeitherTheFigureNorTheExplanation) {
  const Exercise exercise = exercise_with("// Predict: sectors within 15%\n// Explanation: Two for each.");
  EXPECT_THAT(check_answer(exercise, "7", "a.txt").reason, AllOf(HasSubstr("8 sectors"), HasSubstr("Two for each.")));
  const Verdict wrong = check_answer(exercise, "6", "a.txt");
  EXPECT_THAT(wrong, FailsWith("6 is too low"));
  EXPECT_THAT(wrong.reason + wrong.goals.at(0).goal + wrong.goals.at(0).value,
              AllOf(Not(HasSubstr("8")), Not(HasSubstr("Two"))));
}

TEST(Predictions, CanBeOfOneKernel) {
  const Exercise exercise = exercise_with(
      "// Predict: sectors\n// Kernel: gaps\n\nfloat x[32];\nkernel first<<<9, 32>>> { float v = x[0]; }");
  EXPECT_THAT(check_answer(exercise, "8", "a.txt"), Passes());
}

TEST(Answers, ThatAreNoPatternFailWithTheReason) {
  const Exercise exercise = exercise_with("// Goal: sectors <= 4");
  const auto verdict_of = [&](const std::string& answer) { return check_answer(exercise, answer, "a:b.pattern"); };
  EXPECT_THAT(verdict_of(" \n"), FailsWith("is empty"));
  EXPECT_THAT(verdict_of({"PK\3\4\0\0", 6}), FailsWith("not plain text"));
  EXPECT_THAT(verdict_of(std::string(100'000, ' ')), FailsWith("larger than 64"));
  const Verdict typo = verdict_of(edited(kGappedCode, {{"in[thread", "inn[thread"}}));
  EXPECT_THAT(typo, FailsWith("Line 4 has an error: unknown name 'inn'"));
  EXPECT_EQ(typo.line, 4);
  EXPECT_THAT(verdict_of(edited(kGappedCode, {{"threadIdx", "threadidx"}})),
              FailsWith("(did you mean 'threadIdx'?); check its spelling."));
  EXPECT_THAT(verdict_of(std::string("Name: Kim\n```cuda\n") + kGappedCode + "```\n"), FailsWith("this code has 8"));
  EXPECT_EQ(typo.goals.size(), 1);
  EXPECT_THAT(verdict_of(as_utf16(kGappedCode)), FailsWith("this code has 8"));
}

TEST(Answers, AreOfferedOnlyRemediesThatTheCheckTakes) {
  const Exercise exercise = exercise_with("// Goal: sectors <= 4");
  const auto reason_for = [&](const std::string& answer) { return check_answer(exercise, answer, "a.pattern").reason; };
  EXPECT_THAT(reason_for(edited(kGappedCode, {{"in[threadIdx.x * 2]", "in[0] > 0 ? 1 : 2"}})),
              AllOf(HasSubstr("fminf or fmaxf"), Not(HasSubstr("formula")), Not(HasSubstr("--"))));
  EXPECT_THAT(reason_for("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }"),
              AllOf(HasSubstr("is never launched"), Not(HasSubstr("a main"))));
  EXPECT_THAT(error_in("// Goal: sectors <= 4", {{"float in", "int at[1]; float in"}, {"* 2", "* at[0]"}}),
              AllOf(HasSubstr("give the array a formula"), Not(HasSubstr("--"))));
}

TEST(Answers, CannotReadOtherFiles) {
  const Workspace workspace;
  const std::string secret = '"' + workspace.write("secret.h", kGappedCode).string() + '"';
  const Exercise exercise = exercise_with("// Goal: sectors <= 4");
  for (const std::string& text : {"#include " + secret, "#define F " + secret + "\n# /**/ include F",
                                  "#\\\ninclude " + secret, "#if __has_include(" + secret + ")\n#endif"}) {
    EXPECT_THAT(check_answer(exercise, text, workspace.path("a.pattern").string()), FailsWith("cannot use other files"))
        << text;
  }
  EXPECT_THAT(
      check_answer(exercise, std::string("#include <cstdio>\n#include \"cuda.h\"\n") + kGappedCode, "a.pattern"),
      FailsWith("this code has 8"));
}

}  // namespace
}  // namespace warpline::test
