#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/config/config.h"
#include "sim/explain/instruction.h"
#include "sim/lessons/lesson.h"
#include "sim/model/simulator.h"

namespace warpline {

struct LessonOptions {
  std::optional<Config> config;          // in place of the lesson's own GPUs
  std::function<Config(Config)> adjust;  // applied to each GPU
  std::map<std::string, std::string> defines;
  bool tables_only = false;
  bool colour = false;
  ProgressCallback progress;    // of every run
  std::string config_argument;  // what the user called `config`
};

// A part of a lesson, with its figures worked out and no layout.
struct TaughtPart {
  LessonPart::Kind kind = LessonPart::Kind::Prose;
  // One paragraph of prose on one line, with `code` and **defined terms** marked so; lines of code; or a caption.
  std::string text;
  std::string heading;  // of a Heading
  // Of a table, header first. A row's label has two leading spaces for each step down: GPU, kernel, "measured".
  std::vector<std::vector<std::string>> rows;
  std::optional<Instruction> instruction;  // of a picture or timeline, which shows its request()
  Config config;                           // on which that ran
};

// How to read a lesson's tables.
struct LessonKey {
  std::vector<std::pair<std::string, std::string>> columns;  // title and meaning
  std::vector<std::string> notes;
};

// Runs a lesson, each kernel once on each GPU and with an empty L2, and shows each part as soon as it is ready. Where
// it runs unchanged on h100, the tables have the measured counters.
LessonKey teach(const Lesson& lesson, const LessonOptions& options, const std::function<void(const TaughtPart&)>& show);

// The same for a terminal.
std::string lesson_text(const Lesson& lesson, const LessonOptions& options = {});

// The names and questions of all.
std::string lesson_list();

}  // namespace warpline
