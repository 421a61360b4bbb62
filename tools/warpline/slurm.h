#pragma once

#include <string>
#include <vector>

#include "sim/sweep/sweep_folder.h"
#include "tools/warpline/command.h"

namespace warpline::cli {

std::vector<Option> slurm_options();

// Has Slurm run the sweep's waiting points as a job array, and waits until each has a result or an error.
void run_on_slurm(const Arguments& arguments, Sweep& sweep, const SweepFolder& folder);

}  // namespace warpline::cli
