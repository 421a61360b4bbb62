#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/exercises/figures.h"

namespace warpline::exercises {

// A bound on a figure of all the kernels together.
struct Goal {
  const Measure* measure = nullptr;
  bool is_upper_bound = true;
  bool is_strict = false;
  double bound = 0;
  std::uint32_t line = 0;  // of the exercise

  // "At most 4 sectors for each load"
  std::string words() const;

  bool admits(double value) const;
};

// From "sectors <= 4", "L1 hit at least 25%" or "at most 4 sectors". Throws an Error that is a clause.
Goal parse_goal(std::string_view text);

struct Judgement {
  std::string value;
  std::string objection;         // in sentences; empty if the goal is met
  bool is_met_by_width = false;  // the value is beyond the bound only because the accesses are wide
};

// An answer cannot meet a goal by diluting its mean with more accesses than the starting code makes. In turn, it may
// meet one with fewer and wider accesses that waste nothing.
Judgement judge(const Goal& goal, const Totals& starter, const Totals& answer);

}  // namespace warpline::exercises
