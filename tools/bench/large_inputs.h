#pragma once

#include <cstddef>
#include <filesystem>

namespace warpline::bench {

// 2.15 GB of Accel-Sim text: 8,448 warps that all fit on an H100 at once, each with 5,000 loads of random lines.
void write_large_text_trace(const std::filesystem::path& path);

// A .wlt that repeats the launches of `model` until there are `launches`. Each keeps only its first cluster of blocks,
// so that it is quick to simulate but has all the instructions of a real kernel.
void write_repeated_program(const std::filesystem::path& model, std::size_t launches,
                            const std::filesystem::path& path);

}  // namespace warpline::bench
