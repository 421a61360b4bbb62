#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/exercises/exercise.h"
#include "sim/model/simulator.h"

namespace warpline {

struct GoalResult {
  std::string goal;
  std::string value;  // the answer's; empty if it failed before it had one
  bool is_met = false;
};

struct Verdict {
  bool passed = false;
  std::string reason;             // in full sentences; on a pass, what was gained and the exercise's explanation
  std::uint32_t line = 0;         // of the answer; 0 for none
  std::vector<GoalResult> goals;  // as Exercise::goals
};

// `answer` is a pattern, or the text of a prediction, in UTF-8 or UTF-16. Whatever is wrong with it gives a failed
// Verdict. Only a faulty exercise throws, and so may `progress`, to stop the check.
Verdict check_answer(const Exercise& exercise, std::string_view answer, const std::string& file,
                     const ProgressCallback& progress = {});

// For an answer that could not even be read.
Verdict failed_verdict(const Exercise& exercise, std::string reason, std::uint32_t line = 0);

}  // namespace warpline
