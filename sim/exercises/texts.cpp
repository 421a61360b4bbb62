#include "sim/exercises/texts.h"

#include <fmt/core.h>

#include "sim/base/text.h"
#include "sim/exercises/baseline.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

std::string paragraph_of(std::string_view text, std::string_view prefix = "") { return wrap(printable(text), prefix); }

std::string row_of(const Exercise& exercise) {
  return paragraph_of(exercise.title, fmt::format("  {:<22}", exercise.name));
}

}  // namespace

std::string exercise_list(std::span<const Exercise> exercises) {
  std::string text;
  for (const Exercise& exercise : exercises) text += row_of(exercise);
  return text + "\nRead one with 'warpline check NAME'.\n";
}

std::string exercise_text(const Exercise& exercise, const std::string& argument) {
  std::vector<std::string> parts = {paragraph_of(exercise.title)};
  for (const std::string& paragraph : exercise.task) parts.push_back(paragraph_of(paragraph));
  std::string code;
  for (const std::string_view line : split(trim(exercise.code), '\n')) {
    std::string spaced(line);
    for (std::size_t tab = 0; (tab = spaced.find('\t')) != std::string::npos;) spaced.replace(tab, 1, "  ");
    code += line.empty() ? "\n" : fmt::format("    {}\n", printable(spaced));
  }
  parts.push_back(code);

  std::string goals = paragraph_of(config_label(exercise.config), "GPU:      ");
  std::string steps;
  if (exercise.kind == Exercise::Kind::Predict) {
    goals += paragraph_of(exercise.goals.front() + ".", "Predict:  ");
    steps = fmt::format("To answer, give {}:\n  warpline check {} NUMBER\n", form_of(exercise.question.measure->unit),
                        argument);
  } else {
    const exercises::Totals& totals = exercises::baseline_of(exercise).totals;
    for (const exercises::Goal& goal : exercise.bounds)
      goals += paragraph_of(fmt::format("{} (now {}).", goal.words(), judge(goal, totals, totals).value), "Goal:     ");
    steps = fmt::format(
        "To answer, save the code, change it and check it:\n  warpline check {0} --code > {1}_answer.pattern\n"
        "  warpline check {0} {1}_answer.pattern\n",
        argument, printable(exercise.name));
  }
  if (!exercise.hints.empty()) steps += fmt::format("For help:\n  warpline check {} --hints\n", argument);
  parts.insert(parts.end(), {goals, steps});
  return join(parts, "\n");
}

std::string hints_text(const Exercise& exercise) {
  std::string text;
  std::size_t number = 0;
  for (const std::string& hint : exercise.hints) text += paragraph_of(hint, fmt::format("{}. ", ++number));
  return text.empty() ? "This exercise has no hints.\n" : text;
}

std::string verdict_text(const Verdict& verdict) {
  std::string goals;
  for (const GoalResult& goal : verdict.goals) {
    if (verdict.goals.size() > 1 && !goal.value.empty())
      goals += paragraph_of(fmt::format("{}: {}", goal.goal, goal.value), goal.is_met ? "  met      " : "  not met  ");
  }
  return paragraph_of((verdict.passed ? "Passed. " : "Not passed. ") + verdict.reason) +
         (goals.empty() ? "" : "\n" + goals);
}

std::string exercises_of_lesson(const std::string& lesson) {
  std::string rows;
  for (const Exercise& exercise : built_in_exercises()) {
    if (exercise.lesson == lesson) rows += row_of(exercise);
  }
  return rows.empty() ? "" : "\nTo practise, read an exercise with 'warpline check NAME':\n" + rows;
}

}  // namespace warpline
