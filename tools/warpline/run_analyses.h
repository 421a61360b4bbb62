#pragma once

#include <vector>

#include "sim/analysis/analysis_report.h"
#include "sim/filter/overrides.h"
#include "tools/warpline/command.h"

namespace warpline::cli {

std::vector<Option> mark_options();      // --mark
std::vector<Option> analysis_options();  // --miss-classes, --working-sets, --miss-curves

std::vector<Mark> chosen_marks(const Arguments& arguments);
AnalysisChoice chosen_analyses(const Arguments& arguments);

}  // namespace warpline::cli
