#pragma once

#include <memory>
#include <vector>

#include "sim/output/dram_trace.h"
#include "tools/warpline/command.h"

namespace warpline::cli {

std::vector<Option> dram_trace_options();

// Null without --dram-trace.
std::unique_ptr<DramTraceWriter> chosen_dram_trace(const Arguments& arguments, const Config& config);

}  // namespace warpline::cli
