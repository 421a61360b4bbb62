#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "sim/exercises/exercise.h"

namespace warpline::cli {

// What one student handed in for one exercise.
struct Submission {
  std::string student;
  const Exercise* exercise = nullptr;
  std::vector<std::filesystem::path> files;   // none if it is missing, and several if it is unclear which counts
  std::vector<std::filesystem::path> others;  // in the student's folder, and named after no exercise
};

struct ClassFolder {
  std::vector<Submission> submissions;         // by student, and then in the order of the exercises
  std::vector<std::filesystem::path> ignored;  // files that answer none of the exercises
};

// A folder within `folder` is a student's, and its files are named after the exercises. A file directly in `folder` is
// named after its student, and if there are several exercises after one of them too. `left_out` are not answers. All
// else counts as an input, which no output replaces.
ClassFolder find_submissions(const std::filesystem::path& folder, std::span<const Exercise> exercises,
                             std::span<const std::filesystem::path> left_out);

}  // namespace warpline::cli
