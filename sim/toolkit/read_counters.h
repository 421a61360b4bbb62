#pragma once

#include <filesystem>

#include "sim/compare/counters.h"

namespace warpline {

// What parse_counters() takes, compressed or not, and a .ncu-rep or .ncu-repz file if ncu is installed.
CounterFile read_counters(const std::filesystem::path& path);

}  // namespace warpline
