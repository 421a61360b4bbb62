#pragma once

#include <filesystem>
#include <string_view>

#include "sim/config/config.h"

namespace warpline {

// Whether the text starts, after its comments, with an option such as -gpgpu_n_mem.
bool is_gpgpusim_config(std::string_view text);

// The nearest config to one of GPGPU-Sim or Accel-Sim. Its notes list the options that it could not carry over.
Config from_gpgpusim(std::string_view text, const std::filesystem::path& path);

}  // namespace warpline
