#pragma once

#include <string>

#include "sim/explain/instruction.h"
#include "sim/explain/journey.h"
#include "sim/html_report/svg.h"

namespace warpline {

// A request's lanes over sectors and lines, or over the banks of shared memory.
svg::Drawing draw_lanes(const Instruction& instruction, const Request& request, const Config& config, double width);

// A bar through time for each transaction.
svg::Drawing draw_journey(const Journey& journey, double width);

}  // namespace warpline
