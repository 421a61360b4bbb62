#pragma once

#include <string>

#include "sim/analysis/analysis.h"
#include "sim/report/launch_by_launch.h"

namespace warpline {

// What the chosen analyses add to the report of a run, in each format. The functions keep references to both arguments.

// For run_text().
std::function<std::string(std::size_t launch)> analysis_text(const Analyzer& analyzer, const RunResult& result,
                                                             std::size_t top);

// For run_csv().
CsvAddition analysis_csv(const Analyzer& analyzer, const RunResult& result);

// For write_run_json().
JsonAddition analysis_json(const Analyzer& analyzer, const RunResult& result);

}  // namespace warpline
