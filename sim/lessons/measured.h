#pragma once

#include <optional>
#include <string_view>

#include "sim/lessons/columns.h"

namespace warpline {

// What Nsight Compute measured of a lesson's kernel on the GPU of a preset, if that is built in.
// `settings` are changes to the preset, parted by spaces, which the card was set up to match.
std::optional<Readings> measured_readings(std::string_view preset, std::string_view lesson, std::string_view kernel,
                                          std::string_view settings = "");

}  // namespace warpline
