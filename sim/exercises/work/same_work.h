#pragma once

#include "sim/exercises/work/inputs.h"
#include "sim/exercises/work/outcome.h"

// Each throws a Fault that names the first difference between an answer and the starting code.
namespace warpline::exercises {

// The given arrays keep their sizes, spaces and contents, and the threads their registers.
void check_same_problem(const pattern::Module& starter, const pattern::Module& answer, const Inputs& inputs,
                        const Outcome& wanted);

// The given arrays end with the same values.
void check_same_outcome(const Inputs& inputs, const Outcome& wanted, const Outcome& got, Budget& budget);

}  // namespace warpline::exercises
