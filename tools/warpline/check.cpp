#include "sim/exercises/check.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/exercises/grades.h"
#include "sim/exercises/program.h"
#include "sim/exercises/texts.h"
#include "sim/output/output_file.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/submissions.h"

namespace warpline::cli {
namespace {

constexpr int kNotPassed = 1;
constexpr FileKind kGradesFile = {"a table of grades", {".csv", ".csv"}, "student,exercise,"};

bool is_there(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool is_a_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

// An earlier table of grades may lie among the answers.
bool holds_grades(const std::string& path) {
  std::error_code ignored;
  std::string header;
  if (std::filesystem::is_regular_file(path, ignored)) std::getline(std::ifstream(path), header);
  return without_byte_order_mark(header).starts_with(kGradesFile.start);
}

// A built-in exercise, all those of a lesson, or a file.
std::vector<Exercise> exercises_named(const std::string& argument, const std::vector<Exercise>& built_in) {
  std::string wanted = to_lower(argument);
  std::ranges::replace(wanted, '-', '_');
  std::vector<Exercise> found;
  std::vector<std::string> names;
  for (const Exercise& exercise : built_in) {
    if (wanted == exercise.name || wanted == exercise.lesson) found.push_back(exercise);
    names.push_back(exercise.name);
  }
  if (!found.empty()) return found;
  if (is_a_folder(argument))
    fail("{0}: this is a folder, but an exercise comes first; for all in it, write {0}/*.pattern", argument);
  if (is_there(argument)) return {parse_exercise(read_text_file(argument, exercises::kLargestText), argument)};
  fail("{}: there is no such file or built-in exercise; the nearest is '{}', and 'warpline check' lists them",
       shorten(argument, 200), nearest_name(shorten(argument, 60), names));
}

int show_exercise(const Arguments& arguments, const Exercise& exercise) {
  if (arguments.has("code")) {
    print(exercise.code);
  } else if (arguments.has("source")) {
    print(exercise.source);
  } else {
    print(arguments.has("hints") ? hints_text(exercise) : exercise_text(exercise, arguments.operands().front()));
  }
  return 0;
}

// Whatever is wrong with the file is its student's failure, and does not stop the class.
Verdict check_handed_in(const Exercise& exercise, const std::filesystem::path& file) {
  std::error_code error;
  if (!is_regular_file(symlink_status(file, error)))
    return failed_verdict(exercise, "The answer is a link or a device, not a file. Hand in the file itself.");
  try {
    // One that is too large need only look it.
    const bool is_too_large = file_size(file, error) > exercises::kLargestText && !error;
    const std::string bytes =
        is_too_large ? std::string(exercises::kLargestText + 1, ' ') : read_file(file, exercises::kLargestText);
    return check_answer(exercise, bytes, file.filename().string());
  } catch (const std::exception& failure) {
    return failed_verdict(exercise, fmt::format("The answer could not be checked: {}.", failure.what()));
  }
}

std::string why_missing(const Submission& submission) {
  std::vector<std::string> others;
  others.reserve(submission.others.size());
  for (const std::filesystem::path& file : submission.others) others.push_back(file.filename().string());
  const std::string reason = fmt::format("There is no file named {}.", submission.exercise->answer_file());
  return others.empty()
             ? reason
             : fmt::format("{} If the answer is in {}, rename that.", reason, shorten(join(others, " or "), 200));
}

Grade grade_of(const Submission& submission, const std::filesystem::path& folder) {
  const Exercise& exercise = *submission.exercise;
  std::vector<std::string> names;
  names.reserve(submission.files.size());
  for (const std::filesystem::path& file : submission.files) names.push_back(file.lexically_relative(folder).string());
  Grade grade = {submission.student, exercise.name, join(names, "; ")};
  if (names.size() == 1) {
    grade.verdict = check_handed_in(exercise, submission.files.front());
  } else {
    grade.verdict = failed_verdict(
        exercise, names.empty()
                      ? why_missing(submission)
                      : fmt::format("There are {} files for this exercise: {}. Keep only the one that counts.",
                                    names.size(), join(names, ", ")));
  }
  return grade;
}

int grade_class(const Arguments& arguments, const std::vector<Exercise>& exercises,
                const std::filesystem::path& folder) {
  const std::optional<std::string> csv = arguments.text("csv");
  std::vector<std::filesystem::path> left_out;
  for (const Exercise& exercise : exercises) {
    if (std::ranges::count(exercises, exercise.name, &Exercise::name) > 1)
      fail("two exercises are named '{}', so their answers cannot be told apart; give each once", exercise.name);
    if (protected_input_at(exercise.file)) left_out.emplace_back(exercise.file);
  }
  if (csv && holds_grades(*csv)) left_out.emplace_back(*csv);
  const ClassFolder found = find_submissions(folder, exercises, left_out);
  for (const std::filesystem::path& file : found.ignored) {
    warn(fmt::format("{} is not graded, since its name is that of none of the exercises", printable(file.string())));
  }
  if (found.submissions.empty())
    fail("{}: there is no answer in this folder; give each student a file or a folder in it", folder.string());

  std::optional<OutputFile> file;
  if (csv && *csv != "-") file.emplace(*csv, kGradesFile);
  std::vector<Grade> grades;
  grades.reserve(found.submissions.size());
  for (const Submission& submission : found.submissions) grades.push_back(grade_of(submission, folder));
  if (file) {
    file->write(grades_csv(grades));
    file->commit();
  }
  print(csv == "-" ? grades_csv(grades) : grades_text(grades) + "\n" + grades_summary(grades));
  return 0;
}

int check_one_answer(const Exercise& exercise, const std::string& answer) {
  const bool is_typed = exercise.kind == Exercise::Kind::Predict && !is_there(answer) &&
                        exercises::starts_with_number(trim(answer)) && !to_lower(answer).ends_with(".txt");
  if (!is_typed && answer != "-" && !is_there(answer)) {
    fail("{}: there is no such file; answer {} with {}", shorten(answer, 200), exercise.name,
         exercise.kind == Exercise::Kind::Predict ? "a number in digits, or a file that holds one"
                                                  : "a file of changed code, which --code gives you to start from");
  }
  const Verdict verdict =
      check_answer(exercise, is_typed ? answer : read_file(answer == "-" ? "/dev/stdin" : answer, 16 * kMiB), answer);
  print(verdict_text(verdict));
  return verdict.passed ? 0 : kNotPassed;
}

int check_main(const Arguments& arguments) {
  const std::vector<std::string> operands = arguments.operands();
  const std::vector<Exercise> built_in = built_in_exercises();
  const bool grades_class = operands.size() > 1 && is_a_folder(operands.back());
  if (arguments.has("csv") && !grades_class)
    fail("--csv grades a class; give the exercises, and then a folder of answers");
  std::vector<Exercise> chosen = operands.empty() ? built_in : exercises_named(operands.front(), built_in);
  const bool shows = arguments.has("code") || arguments.has("hints") || arguments.has("source");
  if (shows && (operands.size() != 1 || chosen.size() != 1))
    fail("--code, --hints and --source need one exercise and no answer; 'warpline check' lists the exercises");

  if (grades_class) {
    for (const std::string& argument : std::span(operands).subspan(1, operands.size() - 2)) {
      for (Exercise& exercise : exercises_named(argument, built_in)) chosen.push_back(std::move(exercise));
    }
    return grade_class(arguments, chosen, operands.back());
  }
  if (operands.size() < 2) {
    if (chosen.size() == 1) return show_exercise(arguments, chosen.front());
    print(exercise_list(chosen));
    return 0;
  }
  if (chosen.size() > 1)
    fail("'{}' is a lesson with {} exercises; name one, such as {}", operands.front(), chosen.size(),
         chosen.front().name);
  // A prediction may come as several words, as in `2 MiB`.
  if (operands.size() > 2 &&
      (chosen.front().kind == Exercise::Kind::Change || !exercises::starts_with_number(operands[1])))
    fail("{}: this is not a folder; give one answer, or put all the answers in a folder and name it last",
         operands.back());
  return check_one_answer(chosen.front(), join(std::span(operands).subspan(1), " "));
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .summary = "List the exercises, check an answer, or grade a class",
      .usage = "[EXERCISE...] [ANSWER|FOLDER] [OPTIONS]",
      .description =
          "EXERCISE is a built-in exercise, a lesson's name for all of its exercises, or a teacher's file. Alone, "
          "it prints the task.\n"
          "ANSWER is a file, or a number for a prediction. The exit status is 0 if it passes and 1 if it does not. "
          "Changed code must meet the goals and do the same work as the starting code, with no race.\n"
          "FOLDER holds a class's answers: a file for each student, or a folder for each with files named after "
          "the exercises.",
      .examples = {"warpline check", "warpline check stride_predict 8", "warpline check stride_change answer.pattern",
                   "warpline check lab1.pattern lab2.pattern answers --csv grades.csv"},
      .options = {{"code", "", "Print the exercise's starting code, to save and change"},
                  {"hints", "", "Print its hints"},
                  {"source", "", "Print its whole file, as a model for an exercise of your own"},
                  {"csv", "FILE", "Write a class's grades to this file; - is standard output"}},
      .most_operands = 1000,
      .main = check_main};
}

}  // namespace warpline::cli
