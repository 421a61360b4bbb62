#pragma once

#include <string>

#include "sim/explain/explanation.h"

namespace warpline {

// A file for a slide: the costliest instruction of the first kernel, its lanes and its best fix.
std::string explanation_svg(const Explanation& explanation);

}  // namespace warpline
