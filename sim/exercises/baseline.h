#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "sim/exercises/exercise.h"
#include "sim/exercises/work/inputs.h"
#include "sim/exercises/work/outcome.h"
#include "sim/model/simulator.h"

namespace warpline::exercises {

// What an exercise's own code does.
struct Baseline {
  Totals totals;

  // Of a Change.
  std::shared_ptr<const pattern::Module> module;
  std::optional<Inputs> inputs;
  Outcome outcome;
  std::uint64_t steps = 0;  // of its Budget
};

// Runs the code the first time. Throws an Error, with the exercise's file and line, if the exercise is faulty.
const Baseline& baseline_of(const Exercise& exercise, const ProgressCallback& progress = {});

}  // namespace warpline::exercises
