#pragma once

#include <functional>
#include <string>

#include "sim/base/json.h"
#include "sim/exercises/exercise.h"
#include "sim/explain/explanation.h"
#include "sim/explain/walk.h"
#include "sim/playground/program.h"

namespace warpline::playground {

// Answers the questions of the page, which playground/src/engine/messages.ts declares. It keeps its latest run, so
// that more of that can be drawn at once.
class Playground {
 public:
  // `tell` gets {"progress": ...} and {"news": ...} while an answer is being worked out.
  Playground(OpenTrace open_trace, std::function<void(const Json&)> tell);

  // {"answer": ...}, or {"error": ...} with the place in the editor's text if there is one.
  Json answer(const Json& question);

 private:
  Json dispatch(const Json& question);
  Json run(const Json& fields);
  const ExplainedKernel& chosen_kernel(const Json& question);
  const Exercise& chosen_exercise(const Json& question);
  Json draw(const Json& question);
  Json step(const Json& question);
  Json fixes(const Json& question) const;
  ProgressCallback progress() const;

  OpenTrace open_trace_;
  std::function<void(const Json&)> tell_;
  Json run_of_;  // the fields that `run_` answers
  Explanation run_;
  Json walk_of_;
  Walk walk_;
  Json exercise_of_;
  Exercise exercise_;
};

}  // namespace warpline::playground
