#pragma once

#include <memory>

#include "sim/pattern/lowering/module.h"
#include "sim/stream/source.h"

namespace warpline::pattern {

// Places a lowered module's arrays, and yields their allocations and then its kernels.
std::unique_ptr<Source> source_of(const std::shared_ptr<Module>& module);

}  // namespace warpline::pattern
