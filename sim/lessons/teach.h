#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "sim/config/config.h"
#include "sim/lessons/lesson.h"

namespace warpline {

struct LessonOptions {
  std::optional<Config> config;          // in place of the lesson's own GPUs
  std::function<Config(Config)> adjust;  // applied to each GPU
  std::map<std::string, std::string> defines;
  bool tables_only = false;
  bool colour = false;
};

// Runs a lesson, each kernel with an empty L2. Where it runs unchanged on h100, the tables have the measured counters.
std::string lesson_text(const Lesson& lesson, const LessonOptions& options = {});

// The names and questions of all.
std::string lesson_list();

}  // namespace warpline
