#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "sim/pattern/pattern.h"
#include "sim/stream/source.h"

namespace warpline {

struct Config;

struct InputOptions {
  std::map<std::string, std::string> defines;  // values for a pattern's constants
  std::uint32_t warp_size = 32;                // patterns run on any; a trace states its own
  bool salvage = false;                        // read the whole kernels of a damaged trace, with a note
  // Saves time where only some kernels will be replayed: those that it refuses may come without their blocks.
  std::function<bool(const Launch&)> wanted;
  std::uint32_t compute_capability = 90;  // the GPU that pasted CUDA is compiled for: 90 is 9.0
  DataByName data;                        // for a pattern's arrays

  void set_gpu(const Config& config);
  PatternOptions for_pattern() const { return {defines, warp_size, compute_capability, data}; }
};

// Opens a pattern or a trace of any supported format. "-" is standard input.
std::unique_ptr<Source> open_input(const std::filesystem::path& path, const InputOptions& options = {});

}  // namespace warpline
