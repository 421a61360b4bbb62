#pragma once

#include "sim/base/json.h"
#include "sim/explain/explanation.h"
#include "sim/explain/walk.h"

// What the page shows, as JSON. A field whose name ends in "_html" is markup with all text escaped; the rest is text.
namespace warpline::playground {

// run_view.cpp: the kernels with their figures, instructions and the costs of their lines.
Json run_view(const Explanation& explanation);
Json traffic_view(const ExplainedKernel& kernel, double width);

// request_view.cpp
std::size_t opening_sample(const Instruction& instruction, const Config& config);
Json request_view(const Instruction& instruction, const Request& request, const Config& config, double width);
Json copy_view(const ExplainedCopy& copy);
Json step_view(const Walk& walk, std::size_t step, const ExplainedKernel& kernel, const Config& config, double width);

// fixes_view.cpp
Json fixes_view(const ExplainedKernel& kernel);

}  // namespace warpline::playground
