#pragma once

#include <string>
#include <vector>

#include "sim/explain/instruction.h"

namespace warpline {

// For each lane of the warp, which bytes it uses and where they lie. An idle lane has an empty sentence.
std::vector<std::string> lane_sentences(const Instruction& instruction, const Request& request, const Config& config);

}  // namespace warpline
