#pragma once

#include <cstdint>
#include <vector>

#include "sim/config/config.h"

namespace warpline {

// The SM of each of a launch's first blocks, which find the GPU empty.
std::vector<std::uint32_t> first_wave_sms(const Config& config, std::uint64_t blocks);

}  // namespace warpline
