#pragma once

#include <cstdint>
#include <filesystem>

namespace warpline::bench {

enum class SampledKernels : std::uint8_t { ManyBlocks, LongLoops };

// Prints how far sampled runs of enlarged validation patterns are from whole ones.
void print_sampling_error(const std::filesystem::path& validation_folder, SampledKernels kernels);

}  // namespace warpline::bench
