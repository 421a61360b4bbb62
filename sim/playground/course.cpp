#include "sim/playground/course.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/version.h"
#include "sim/exercises/check.h"
#include "sim/exercises/exercise.h"
#include "sim/html_report/cache_picture.h"
#include "sim/html_report/overview_view.h"
#include "sim/lessons/teach.h"
#include "sim/playground/program.h"
#include "sim/playground/views.h"

namespace warpline::playground {
namespace {

Json part_view(const TaughtPart& part, double width) {
  using PartKind = LessonPart::Kind;
  if (part.kind == PartKind::Heading) return {{"kind", "heading"}, {"text", part.heading}};
  if (part.kind == PartKind::Table) return {{"kind", "table"}, {"rows", part.rows}};
  if (!part.instruction) return {{"kind", part.kind == PartKind::Code ? "code" : "prose"}, {"text", part.text}};
  return {{"kind", part.kind == PartKind::Picture ? "lanes" : "journey"},
          {"text", part.text},
          {"request", request_view(*part.instruction, part.instruction->request(), part.config, width)}};
}

}  // namespace

Json catalogue_view() {
  Json gpus = Json::array();
  for (const std::string& name : preset_names())
    gpus.push_back({{"name", name}, {"title", load_config(name).gpu.name}});
  const std::vector<Exercise> exercises = built_in_exercises();
  Json lessons = Json::array();
  for (const Lesson& lesson : all_lessons()) {
    std::vector<std::string> own;
    for (const Exercise& exercise : exercises) {
      if (exercise.lesson == lesson.name) own.push_back(exercise.name);
    }
    lessons.push_back({{"name", lesson.name}, {"question", lesson.question}, {"exercises", own}});
  }
  return {{"version", version()},
          {"gpus", gpus},
          {"lessons", lessons},
          {"style", std::string(svg::kStyle) + std::string(kCacheStyle) + std::string(kOverviewStyle)}};
}

Json take_lesson(const Json& question, const ProgressCallback& progress, const std::function<void(const Json&)>& show) {
  const Lesson lesson = find_lesson(question.at("name").get<std::string>());
  LessonOptions options = {.progress = progress};
  if (const std::string gpu = question.value("gpu", ""); !gpu.empty()) options.config = load_config(gpu);
  const LessonKey key =
      teach(lesson, options, [&](const TaughtPart& part) { show(part_view(part, question.at("width"))); });
  return {{"columns", key.columns}, {"notes", key.notes}, {"pattern", lesson.pattern}};
}

Exercise exercise_of(const Json& question) {
  if (question.contains("source")) return parse_exercise(question.at("source").get<std::string>(), question.at("name"));
  const std::string name = question.at("name");
  for (Exercise& exercise : built_in_exercises()) {
    if (exercise.name == name) return std::move(exercise);
  }
  fail("no exercise is named '{}'; choose one from a lesson", shorten(name, 60));
}

Json exercise_view(const Exercise& exercise) {
  return {{"kind", exercise.kind == Exercise::Kind::Predict ? "predict" : "change"},
          {"answer_file", exercise.answer_file()},
          {"title", exercise.title},
          {"task", exercise.task},
          {"hints", exercise.hints},
          {"goals", exercise.goals},
          {"code", exercise.code},
          {"gpu", exercise.config.name},
          {"settings", join(exercise.config.changes, " ")}};
}

Json verdict_view(const Exercise& exercise, const std::string& answer, const ProgressCallback& progress) {
  const Verdict verdict = check_answer(exercise, answer, kCodeName, progress);
  Json goals = Json::array();
  for (const GoalResult& goal : verdict.goals)
    goals.push_back({{"goal", goal.goal}, {"value", goal.value}, {"is_met", goal.is_met}});
  return {{"passed", verdict.passed}, {"reason", verdict.reason}, {"line", verdict.line}, {"goals", goals}};
}

}  // namespace warpline::playground
