#pragma once

#include <span>
#include <string>

#include "sim/exercises/check.h"

namespace warpline {

// What became of one student's answer to one exercise.
struct Grade {
  std::string student;
  std::string exercise;
  std::string file;  // empty if the answer is missing
  Verdict verdict;
};

// A row for each grade, with as many pairs of goal and value as any exercise needs.
std::string grades_csv(std::span<const Grade> grades);

// A line for each, with the reason of each failure.
std::string grades_text(std::span<const Grade> grades);

// "3 passed, 1 failed and 1 missing."
std::string grades_summary(std::span<const Grade> grades);

}  // namespace warpline
