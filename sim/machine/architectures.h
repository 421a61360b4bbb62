#pragma once

#include "sim/base/units.h"

namespace warpline::machine {

// The range of sm_n whose code the machine executes.
constexpr unsigned kOldestArchitecture = 75;
constexpr unsigned kNewestArchitecture = 90;

constexpr bool knows_architecture(unsigned architecture) {
  return architecture >= kOldestArchitecture && architecture <= kNewestArchitecture;
}

// What the system keeps of each block's shared memory, from sm_80.
constexpr std::uint32_t kReservedShared = kKiB;

// From sm_90 that part comes first, and the size in a cubin counts it.
constexpr Bytes leading_reserved_shared(unsigned architecture) { return architecture >= 90 ? kReservedShared : 0; }

}  // namespace warpline::machine
