#pragma once

#include <cstdint>

#include "sim/capture/wire.h"

namespace warpline::injected {

constexpr std::uint64_t kRingWords = std::uint64_t{1} << 22;

// In device memory, aligned to wire::kTags. A launch's callbacks get its address plus the launch's tag.
// Positions count words from the start of the run.
struct RingControl {
  unsigned long long reserved;
  alignas(128) unsigned long long drained_copy;  // lags `*drained`, and saves most reads across the bus
  std::uint64_t* words;                          // in host memory
  const std::uint64_t* drained;                  // in host memory
};

// The lap bit of a word that has arrived at `position`. The ring starts as zeros.
constexpr std::uint64_t lap_bit(std::uint64_t position) { return position / kRingWords % 2 == 0 ? wire::kLapBit : 0; }

}  // namespace warpline::injected
