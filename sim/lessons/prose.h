#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/lessons/formula.h"

namespace warpline {

// The paragraphs of a lesson's prose, each on one line. In `prose`, an empty line ends a paragraph and "{FORMULA}"
// stands for its value. Lines ": if FORMULA", ": else if FORMULA", ": else" and ": end" choose among the lines between
// them. `gpus` has the facts of each GPU in view: the prose speaks of the first, but ": each gpu" repeats its lines for
// all.
std::vector<std::string> paragraphs_of(std::string_view prose, std::span<const FactFinder> gpus);

}  // namespace warpline
