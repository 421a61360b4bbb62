#pragma once

#include <filesystem>

namespace warpline::bench {

// Prints how far sampled runs of enlarged validation patterns are from whole ones.
void print_sampling_error(const std::filesystem::path& pattern_folder);

}  // namespace warpline::bench
