#pragma once

#include <span>
#include <string>

#include "sim/exercises/check.h"

// Exercises and verdicts, for a terminal.
namespace warpline {

std::string exercise_list(std::span<const Exercise> exercises);

// The task, the code and how to answer. `argument` is what the user called the exercise.
std::string exercise_text(const Exercise& exercise, const std::string& argument);

std::string hints_text(const Exercise& exercise);

std::string verdict_text(const Verdict& verdict);

// A last paragraph for a lesson, which points to its built-in exercises; empty if it has none.
std::string exercises_of_lesson(const std::string& lesson);

}  // namespace warpline
