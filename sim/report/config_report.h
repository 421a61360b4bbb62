#pragma once

#include <string>

#include "sim/config/config.h"

namespace warpline {

// A table of the presets.
std::string presets_text();

// Every key with its meaning as a comment: a config file that load_config() reads.
std::string config_text(const Config& config);

}  // namespace warpline
