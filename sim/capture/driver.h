#pragma once

#include "sim/capture/wire.h"
#include "sim/stream/source.h"

namespace warpline {

Device device_from(const wire::Device& report);

// Asks the NVIDIA driver about the first GPU that CUDA_VISIBLE_DEVICES leaves. Throws if there is none.
Device present_device();

}  // namespace warpline
