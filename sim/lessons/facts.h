#pragma once

#include <span>
#include <string_view>

#include "sim/lessons/formula.h"
#include "sim/lessons/runs.h"

namespace warpline {

// A key of the config, such as "l2.size".
Fact config_fact(const Config& config, std::string_view key);

// What a name in a lesson's prose stands for on `gpu`: "gpu" itself, a constant, a key, or a figure of a kernel such as
// "naive.time". In "naive[2].time" the kernel runs on the second of `gpus`.
Fact lesson_fact(std::string_view name, const Config& gpu, std::span<const Config> gpus, LessonRuns& runs);

}  // namespace warpline
