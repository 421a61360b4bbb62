#pragma once

#include <functional>

#include "sim/base/json.h"
#include "sim/exercises/exercise.h"
#include "sim/model/simulator.h"

// The lessons and exercises as the page shows them. Fields are named as in views.h.
namespace warpline::playground {

// What a page needs before its first question: the GPUs, lessons, exercises and the pictures' style.
Json catalogue_view();

// Shows each part as soon as it is ready, and returns what follows them.
Json take_lesson(const Json& question, const ProgressCallback& progress, const std::function<void(const Json&)>& show);

// A built-in exercise by its "name", or a teacher's by its "source" and the "name" of its file.
Exercise exercise_of(const Json& question);

Json exercise_view(const Exercise& exercise);
Json verdict_view(const Exercise& exercise, const std::string& answer, const ProgressCallback& progress);

}  // namespace warpline::playground
