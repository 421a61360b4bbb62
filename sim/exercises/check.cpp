#include "sim/exercises/check.h"

#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/text_decoder.h"
#include "sim/exercises/baseline.h"
#include "sim/exercises/program.h"
#include "sim/exercises/work/run_with_values.h"
#include "sim/exercises/work/same_work.h"

namespace warpline {
namespace {

using exercises::Baseline;
using exercises::fault;

// An answer may take so many steps, and so many more for each of the starting code's.
constexpr std::uint64_t kStepsForAnyAnswer = 2'000'000;
constexpr std::uint64_t kStepsForEachOfStarter = 8;
constexpr std::uint64_t kMostAnswerSteps = 60'000'000;

std::string text_of_answer(std::string_view bytes) {
  if (bytes.size() > exercises::kLargestText)
    fault(0, "The answer is larger than {}. Hand in only the answer, as plain text.",
          format_bytes(exercises::kLargestText));
  std::string text = decode_text(std::string(bytes));
  if (text.find('\0') != std::string::npos || text.starts_with("%PDF") || text.starts_with("{\\rtf"))
    fault(0, "The answer is not plain text. Save it as plain text in UTF-8, not as a document or a picture.");
  if (trim(text).empty()) fault(0, "The answer is empty.");
  return text;
}

// Blanks a student's name and the fences of Markdown, so that the other lines keep their numbers.
std::string code_within(std::string_view answer) {
  std::string code;
  for (const std::string_view line : split_lines(answer)) {
    const bool is_name = to_lower(line).starts_with("name: ") && trim(code).empty();
    if (!is_name && !trim(line).starts_with("```")) code += line;
    code += '\n';
  }
  return code;
}

Verdict verdict_of_error(const Exercise& exercise, std::string_view message, const std::string& file) {
  const auto [line, text] = exercises::parts_of_error(message, file);
  return failed_verdict(exercise,
                        line != 0 ? fmt::format("Line {} has an error: {}.", line, text)
                                  : fmt::format("The answer cannot run: {}.", text),
                        line);
}

std::string with_explanation(const Exercise& exercise, const std::string& reason) {
  return exercise.explanation.empty() ? reason : reason + " " + exercise.explanation;
}

Verdict check_prediction(const Exercise& exercise, const Baseline& baseline, const std::string& answer) {
  const exercises::Question& question = exercise.question;
  const exercises::Unit unit = question.measure->unit;
  const auto [predicted, line] = exercises::read_prediction(answer, unit);
  const double simulated = question.measure->of(baseline.totals).value_or(0);
  const bool passed = question.accepts(predicted, simulated);
  const std::string shown = quantity_text(predicted, unit);
  const std::string reason =
      passed ? with_explanation(exercise, fmt::format("The simulation gives {}.",
                                                      question.measure->phrase(quantity_text(simulated, unit))))
             : fmt::format("{} is too {}. Work through the code again{}.", shown,
                           predicted < simulated ? "low" : "high", exercise.hints.empty() ? "" : ", or take a hint");
  return {passed, reason, passed ? 0 : line, {{exercise.goals.front(), shown, passed}}};
}

Verdict judge_goals(const Exercise& exercise, const exercises::Totals& starter, const exercises::Totals& answer) {
  Verdict verdict;
  std::vector<std::string> gains;
  bool is_wide = false;
  for (const exercises::Goal& goal : exercise.bounds) {
    const exercises::Judgement now = judge(goal, starter, answer);
    verdict.goals.push_back({goal.words(), now.value, now.objection.empty()});
    if (verdict.reason.empty()) verdict.reason = now.objection;
    is_wide |= now.is_met_by_width;
    const exercises::Judgement before = judge(goal, starter, starter);
    if (before.objection.empty() || !goal.measure->of(starter)) continue;
    gains.push_back(fmt::format("from {} to {}", before.value, goal.measure->phrase(now.value)));
  }
  verdict.passed = verdict.reason.empty();
  if (!verdict.passed) return verdict;
  std::string reason = gains.empty()
                           ? "The code does the same work, and meets the goal."
                           : fmt::format("The code does the same work, and has gone {}.", join(gains, ", and "));
  if (is_wide)
    reason +=
        " Its wide accesses are each above the goal, but they are fewer and waste nothing, so they meet it in total.";
  verdict.reason = with_explanation(exercise, reason);
  return verdict;
}

Verdict check_change(const Exercise& exercise, const Baseline& baseline, const std::string& answer,
                     const std::string& file, const ProgressCallback& progress) {
  const auto module = exercises::compile_alone(code_within(answer), file, exercise.config);
  check_same_problem(*baseline.module, *module, *baseline.inputs, baseline.outcome);
  exercises::Budget budget(std::min(kStepsForAnyAnswer + kStepsForEachOfStarter * baseline.steps, kMostAnswerSteps),
                           "The code does far more work than the starting code, so it was stopped. Check that every "
                           "loop ends, and that the launch is no larger than it needs to be.");
  const exercises::Outcome outcome = run_with_values(*module, module->kernels, *baseline.inputs, budget);
  check_same_outcome(*baseline.inputs, baseline.outcome, outcome, budget);
  return judge_goals(exercise, baseline.totals, exercises::simulate_totals(*module, exercise.config, "", progress));
}

}  // namespace

Verdict failed_verdict(const Exercise& exercise, std::string reason, std::uint32_t line) {
  Verdict verdict = {.reason = std::move(reason), .line = line};
  for (const std::string& goal : exercise.goals) verdict.goals.push_back({goal});
  return verdict;
}

Verdict check_answer(const Exercise& exercise, std::string_view answer, const std::string& file,
                     const ProgressCallback& progress) {
  const Baseline& baseline = exercises::baseline_of(exercise, progress);
  bool is_in_callback = false;  // whose Error is no fault of the answer
  const auto watch = [&](const Progress& now) {
    is_in_callback = true;
    if (progress) progress(now);
    is_in_callback = false;
  };
  try {
    const std::string text = text_of_answer(answer);
    return exercise.kind == Exercise::Kind::Predict ? check_prediction(exercise, baseline, text)
                                                    : check_change(exercise, baseline, text, file, watch);
  } catch (const exercises::Fault& failure) {
    return failed_verdict(exercise, failure.what(), failure.line);
  } catch (const Error& error) {
    if (is_in_callback) throw;
    return verdict_of_error(exercise, error.what(), file);
  }
}

}  // namespace warpline
