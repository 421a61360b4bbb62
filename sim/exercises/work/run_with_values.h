#pragma once

#include <span>

#include "sim/exercises/work/inputs.h"
#include "sim/exercises/work/outcome.h"

namespace warpline::exercises {

// Runs kernels of a module that keeps them as written. Throws a Fault for a race, an access out of bounds, a value that
// was never set, code that it cannot follow, and the end of the budget.
Outcome run_with_values(const pattern::Module& module, std::span<const pattern::CompiledKernel> kernels,
                        const Inputs& inputs, Budget& budget);

}  // namespace warpline::exercises
