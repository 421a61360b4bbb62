#pragma once

#include <cstdint>

#include "sim/stream/source.h"

namespace warpline {

// The compute capability of the presets that a GPU is built like. Numbers alone mislead: 12.0 is like 8.9, not 9.0.
std::uint32_t family_of(const Device& device);

// Fills in the limits that the driver did not give, where the compute capability fixes them.
Device with_known_limits(Device device);

}  // namespace warpline
