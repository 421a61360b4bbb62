#pragma once

#include "sim/model/simulator.h"

// A launch's result has a row for each instruction and array, and a row takes over 1 KB. A program may make tens of
// thousands of launches, so `run` keeps their rows packed, and reports unpack those of one launch at a time.
namespace warpline {

// Makes the run give results whose `sites` and `arrays` are empty, and are in `packed_rows` instead.
void pack_rows(RunOptions& options);

// The result with its `sites` and `arrays`, whether or not they were packed. Unpacked sites have no mixes.
KernelResult with_rows(KernelResult result);

}  // namespace warpline
