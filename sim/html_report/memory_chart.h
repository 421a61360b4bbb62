#pragma once

#include <string>

#include "sim/model/result.h"

namespace warpline {

// The levels of memory, with bytes on each link and hit rates in each cache, and the terms that they use, as HTML.
std::string memory_chart(const KernelResult& kernel);

}  // namespace warpline
