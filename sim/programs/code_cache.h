#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "sim/base/units.h"

namespace warpline {

constexpr Bytes kLargestBuiltFile = 16 * kGiB;  // that a tool or a program makes, and we read whole

// The folder for one thing that was slow to make, under $XDG_CACHE_HOME/warpline or ~/.cache/warpline. `key` is all
// that decides it. Where neither can be written, the folder lasts only as long as this process.
std::filesystem::path cache_folder(std::string_view key);

// The bytes that `make` gave for this key, now or earlier.
std::string cached_bytes(std::string_view key,
                         const std::function<std::string(const std::filesystem::path& scratch)>& make);

// Changes when a program such as nvcc is replaced.
std::string stamp_of_tool(const std::filesystem::path& tool);

// Deletes what has not been used for a month.
void prune_cache();

}  // namespace warpline
