#pragma once

#include <string>

#include "sim/explain/instruction.h"

namespace warpline {

// Pictures of an instruction's typical request for an 80-column terminal. They read the same without colour.

// Lanes over sectors and lines, or over the banks of shared memory.
std::string lanes_text(const Instruction& instruction, const Config& config, bool colour);

// Its transactions through time, and where the slowest spends its cycles.
std::string journey_text(const Instruction& instruction, const Config& config, bool colour);

}  // namespace warpline
