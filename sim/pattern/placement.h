#pragma once

#include <cstdint>
#include <memory>

#include "sim/pattern/lowering/module.h"

namespace warpline::pattern {

constexpr Bytes kArrayAlignment = 2 * kMiB;

// Gives the global arrays their addresses. One without a size gets it from a run of the kernels; if that would take
// more than `most_records`, it keeps a large range instead, and the kernels' notes say so.
void place_arrays(const std::shared_ptr<Module>& module, std::uint64_t most_records);

}  // namespace warpline::pattern
