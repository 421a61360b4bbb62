#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/exercises/figures.h"

namespace warpline::exercises {

// A figure to predict, and how near an answer must come.
struct Question {
  const Measure* measure = nullptr;
  double tolerance = 0.01;
  bool is_relative = true;
  std::string kernel;      // whose figure it is; empty for all together
  std::uint32_t line = 0;  // of the exercise

  // "The number of sectors for each load, to within 1%"
  std::string words() const;

  bool accepts(double predicted, double simulated) const;
};

// From "sectors" or "dram_read within 10%". Throws an Error that is a clause.
Question parse_question(std::string_view text);

struct Prediction {
  double value = 0;
  std::uint32_t line = 0;
};

// Finds the one number in what a student wrote, which may have a name above it or "Answer:" before it. Throws a Fault.
Prediction read_prediction(std::string_view text, Unit unit);

}  // namespace warpline::exercises
