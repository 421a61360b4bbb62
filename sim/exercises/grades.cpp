#include "sim/exercises/grades.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/csv.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

std::string result_of(const Grade& grade) {
  return grade.file.empty() ? "missing" : grade.verdict.passed ? "pass" : "fail";
}

}  // namespace

std::string grades_csv(std::span<const Grade> grades) {
  std::size_t most_goals = 0;
  for (const Grade& grade : grades) most_goals = std::max(most_goals, grade.verdict.goals.size());
  std::vector<std::string> header = {"student", "exercise", "result", "points", "reason", "file", "line"};
  for (std::size_t goal = 1; goal <= most_goals; ++goal)
    header.insert(header.end(), {fmt::format("goal_{}", goal), fmt::format("value_{}", goal)});
  std::string text = csv_row(header);
  for (const Grade& grade : grades) {
    const Verdict& verdict = grade.verdict;
    std::vector<std::string> cells = {grade.student,
                                      grade.exercise,
                                      result_of(grade),
                                      verdict.passed ? "1" : "0",
                                      verdict.reason,
                                      grade.file,
                                      verdict.line != 0 ? std::to_string(verdict.line) : ""};
    for (const GoalResult& goal : verdict.goals) cells.insert(cells.end(), {goal.goal, goal.value});
    cells.resize(header.size());
    for (std::string& cell : cells) cell = printable(cell);
    text += csv_row(cells);
  }
  return text;
}

std::string grades_text(std::span<const Grade> grades) {
  const bool has_several =
      std::ranges::any_of(grades, [&](const Grade& grade) { return grade.exercise != grades[0].exercise; });
  std::string text;
  for (const Grade& grade : grades) {
    text += fmt::format("{:<9}{}{}\n", result_of(grade), printable(grade.student),
                        has_several ? ", " + printable(grade.exercise) : "");
    if (!grade.verdict.passed && !grade.file.empty())
      text += wrap(printable(grade.verdict.reason), std::string(11, ' '));
  }
  return text;
}

std::string grades_summary(std::span<const Grade> grades) {
  const auto count = [&](std::string_view result) {
    return std::ranges::count_if(grades, [&](const Grade& grade) { return result_of(grade) == result; });
  };
  return fmt::format("{} passed, {} failed and {} missing.\n", count("pass"), count("fail"), count("missing"));
}

}  // namespace warpline
