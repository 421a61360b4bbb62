#pragma once

#include <vector>

#include "sim/sweep/study.h"
#include "tools/warpline/command.h"

namespace warpline::cli {

// The options that say what a sweep studies, as against how it runs and reports.
std::vector<Option> study_options();

// A study file among the operands, if any, with the other operands and those options on top.
Study chosen_study(const Arguments& arguments);

// "study.json: " to start an error with, or nothing if there is no study file.
std::string place_of(const Study& study);

// Those of --metric, which must be given.
std::vector<std::string> chosen_metrics(const Arguments& arguments);

// The words that give another `warpline sweep` the same study.
std::vector<std::string> study_words(const Arguments& arguments);

}  // namespace warpline::cli
