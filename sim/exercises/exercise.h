#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/embedded_file.h"
#include "sim/config/config.h"
#include "sim/exercises/goal.h"
#include "sim/exercises/prediction.h"

namespace warpline {

namespace exercises {
struct Baseline;
}

// A pattern whose comments set a task: to predict one of its figures, or to change it until it meets some goals.
// docs/exercises.md has the form.
struct Exercise {
  enum class Kind : std::uint8_t { Predict, Change };

  Kind kind = Kind::Predict;
  std::string name;    // of its file, without the ending
  std::string lesson;  // may be empty
  std::string title;
  std::vector<std::string> task;  // paragraphs, with `code` in backticks
  std::vector<std::string> hints;
  std::string code;  // without the teacher's comments
  Config config;
  std::vector<std::string> goals;  // in words; for a prediction, what to predict and how nearly
  std::string source;              // the whole file
  std::string file;
  std::string explanation;  // for after a pass; may be empty

  exercises::Question question;         // of a Predict
  std::vector<exercises::Goal> bounds;  // of a Change
  std::string setup;                    // statements that give arrays their values, uncounted
  std::uint32_t setup_line = 0;
  std::vector<std::string> scratch;  // arrays whose last contents do not matter

  // The run of the starting code, kept by the first check. So one Exercise is not for two threads at once.
  mutable std::shared_ptr<const exercises::Baseline> baseline;

  // What a student hands in: NAME.txt or NAME.pattern.
  std::string answer_file() const { return name + (kind == Kind::Predict ? ".txt" : ".pattern"); }
};

// Also runs the starting code, and refuses an exercise that cannot be checked or that is solved already.
Exercise parse_exercise(std::string_view text, const std::string& file);

// Whether it has an exercise's comments, faulty or not.
bool is_exercise(std::string_view text);

// traces/exercises/, compiled into the program.
std::span<const EmbeddedFile> exercise_files();

// In the order of the lessons, predictions first. None has been run yet.
std::vector<Exercise> built_in_exercises();

}  // namespace warpline
