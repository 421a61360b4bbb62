#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/sweep/axis.h"
#include "sim/sweep/saved_run.h"

namespace warpline {

// One input with one value of each axis.
struct SweepPoint {
  std::size_t input = 0;
  std::vector<std::size_t> choice;  // into each axis's values
  std::string id;                   // a hash of all that decides its result; empty if it is invalid
  std::string config_name;
  std::string error;  // why it is invalid, or why it failed
  SavedRun result;    // without settings, instructions and arrays

  bool done() const { return !result.kernels.empty(); }
  bool waiting() const { return !done() && error.empty(); }
};

struct SweepInput {
  std::string name;
  std::string hash;
  std::size_t baseline = 0;  // into Sweep::points
};

// A study's points, with the results so far.
struct Sweep {
  std::string title;
  std::vector<std::string> metrics;
  std::vector<SweepInput> inputs;
  std::vector<Axis> axes;
  std::vector<SweepPoint> points;  // input by input, and the last axis changes fastest

  // Makes `points` for the inputs and axes. Refuses more than kMostPoints.
  void lay_out();

  std::size_t index_of(std::size_t input, const std::vector<std::size_t>& choice) const;

  // If the baseline failed, the input's first point that did not. Null if it has not run.
  const SweepPoint* baseline_of(std::size_t input) const;

  // "l2.size=8MiB, N=64", after the input if there are several.
  std::string label_of(const SweepPoint& point) const;
};

}  // namespace warpline
