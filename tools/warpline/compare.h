#pragma once

#include <string>
#include <vector>

#include "sim/compare/suite.h"
#include "tools/warpline/command.h"

namespace warpline::cli {

// Inputs with both their predictions and their counters.
struct ComparedInputs {
  CounterFile counters;  // where they came from; the kernels are in `inputs`
  std::vector<ComparedInput> inputs;
  std::vector<std::string> failures;  // of inputs that are left out
};

// Keeps the inputs that --only names.
void keep_chosen_inputs(const Arguments& arguments, std::vector<ComparedInput>& inputs);

// Simulates on --config, else on the GPU that the counters and the trace tell of.
void predict_input(const Arguments& arguments, const CounterFile& counters, ComparedInput& input,
                   const ProgressCallback& progress = {});

// The two forms of --measure.
ComparedInputs measure_program(const Arguments& arguments);
ComparedInputs measure_patterns(const Arguments& arguments);

}  // namespace warpline::cli
