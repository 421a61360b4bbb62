#include "sim/playground/playground.h"

#include <algorithm>
#include <new>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/playground/course.h"
#include "sim/playground/views.h"

namespace warpline::playground {
namespace {

std::string in_page(std::string message) {
  const auto is_named = [&](const char* option) { return message.find(option) != std::string::npos; };
  if (std::ranges::any_of(std::array{"--compile", "--config", "--data", "--salvage"}, is_named))
    message += " (options that start with -- need the installed program)";
  return message;
}

// An error in the text reads "name:line:column: message", and then shows the line, which an editor does by itself.
Json error_view(std::string_view message) {
  const std::vector<std::string_view> parts = split(message, ':');
  if (parts.size() < 4 || (parts[0] != kCodeName && parts[0] != kExpressionName))
    return {{"message", in_page(std::string(message))}};
  const std::optional<double> line = parse_number(parts[1]);
  const std::optional<double> column = parse_number(parts[2]);
  if (!line || !column) return {{"message", in_page(std::string(message))}};
  std::vector<std::string> kept;
  for (const std::string_view text : split(message.substr(parts[3].data() - message.data()), '\n')) {
    if (!text.starts_with("  ")) kept.emplace_back(trim(text));
  }
  return {{"message", in_page(join(kept, " "))}, {"line", *line}, {"column", *column}};
}

Json form_view(const Program& program) {
  constexpr std::array kForms = {"expression", "pattern", "trace"};
  Json constants = Json::array();
  for (const Program::Constant& constant : program.constants())
    constants.push_back({{"name", constant.name}, {"written", constant.written}, {"value", constant.value}});
  return {{"form", kForms.at(static_cast<std::size_t>(program.form()))}, {"constants", constants}};
}

}  // namespace

Playground::Playground(OpenTrace open_trace, std::function<void(const Json&)> tell)
    : open_trace_(std::move(open_trace)), tell_(std::move(tell)) {}

Json Playground::answer(const Json& question) {
  try {
    return {{"answer", dispatch(question)}};
  } catch (const std::bad_alloc&) {
    return {{"error", error_view("this needs more memory than the browser gives a page; make it smaller, or use the "
                                 "installed program")}};
  } catch (const std::exception& error) {
    return {{"error", error_view(error.what())}};
  }
}

Json Playground::dispatch(const Json& question) {
  const std::string topic = question.at("ask");
  if (topic == "run") return run(question.at("program"));
  if (topic == "draw") return draw(question);
  if (topic == "traffic") return traffic_view(chosen_kernel(question), question.at("width"));
  if (topic == "step") return step(question);
  if (topic == "fixes") return fixes(question);
  if (topic == "catalogue") return catalogue_view();
  if (topic == "lesson") return take_lesson(question, progress(), [&](const Json& part) { tell_({{"news", part}}); });
  if (topic == "is_exercise") return is_exercise(question.at("text").get<std::string>());
  if (topic == "exercise") return exercise_view(chosen_exercise(question));
  if (topic == "check") return verdict_view(chosen_exercise(question), question.at("answer"), progress());
  fail("the engine knows no question '{}'; load the page again", shorten(topic, 40));
}

ProgressCallback Playground::progress() const {
  return [this](const Progress& now) {
    tell_({{"progress", {{"kernel", shorten(now.launch.name, 40)}, {"done", now.blocks_done}, {"of", now.blocks}}}});
  };
}

// A run that fails leaves the last good one, which the page still shows.
Json Playground::run(const Json& fields) {
  Program program(fields, open_trace_);
  // The page hears of the constants first, so that a slider that went too far stays to be moved back.
  tell_({{"news", form_view(program)}});
  program.follow_defines();
  tell_({{"news", form_view(program)}});
  Explanation explanation = explain(program.request(), program.open(), {.advises = false, .progress = progress()});
  if (explanation.kernels.empty())
    fail("no lane accesses global, local or shared memory, so there is nothing to draw; load or store an element");
  run_ = std::move(explanation);
  run_of_ = fields;
  walk_of_ = nullptr;
  return run_view(run_);
}

const ExplainedKernel& Playground::chosen_kernel(const Json& question) {
  if (question.at("program") != run_of_) run(question.at("program"));
  return run_.kernels[std::min(question.at("kernel").get<std::size_t>(), run_.kernels.size() - 1)];
}

// It keeps the run of its starting code from one check to the next.
const Exercise& Playground::chosen_exercise(const Json& question) {
  const Json wanted = {question.at("name"), question.value("source", "")};
  if (wanted != exercise_of_) {
    exercise_ = exercise_of(question);
    exercise_of_ = wanted;
  }
  return exercise_;
}

Json Playground::draw(const Json& question) {
  const ExplainedKernel& kernel = chosen_kernel(question);
  const std::size_t count = kernel.instructions.size();
  const std::size_t index = std::min(question.at("instruction").get<std::size_t>(), count + kernel.copies.size() - 1);
  if (index >= count) return {{"copy", copy_view(kernel.copies[index - count])}};
  const Instruction& instruction = kernel.instructions[index];
  const std::size_t samples = instruction.samples.size();
  const std::size_t sample = (opening_sample(instruction, run_.config) + question.value("sample", 0U)) % samples;
  return {{"samples", samples},
          {"request", request_view(instruction, instruction.samples[sample], run_.config, question.at("width"))}};
}

Json Playground::step(const Json& question) {
  const ExplainedKernel& kernel = chosen_kernel(question);
  const WarpChoice choice = {kernel.launch, question.value("block", std::uint64_t{0}), question.value("warp", 0U)};
  const Json wanted = {choice.launch, choice.block, choice.warp};
  if (wanted != walk_of_) {
    const Program program(question.at("program"), open_trace_);
    walk_ = walk_warp(program.request(), program.open(), choice, progress());
    walk_of_ = wanted;
  }
  return step_view(walk_, question.value("step", 0U), kernel, run_.config, question.at("width"));
}

Json Playground::fixes(const Json& question) const {
  const Program program(question.at("program"), open_trace_);
  const Explanation explanation = explain(program.request(), program.open(), {.progress = progress()});
  Json kernels = Json::array();
  for (const ExplainedKernel& kernel : explanation.kernels) kernels.push_back(fixes_view(kernel));
  return {{"kernels", kernels}, {"json", explanation_json(explanation)}};
}

}  // namespace warpline::playground
