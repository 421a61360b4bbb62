#pragma once

#include <string_view>

#include "sim/compare/counters.h"

// What Nsight Compute's metrics tell of the GPU itself.
namespace warpline {

// Whether it is one of the device__attribute_* that a Device holds.
bool is_device_attribute(std::string_view metric);

// Those that are known, by name. None unless the driver described the GPU.
Metrics device_attributes(const Device& device);

// Moves the attributes from the kernels' metrics into the file's device, with the clocks at which the kernels ran.
void take_device_metrics(CounterFile& counters);

}  // namespace warpline
