#pragma once

#include <cstdint>

#include "sim/base/units.h"
#include "sim/stream/site.h"

namespace warpline {

enum class AccessKind : std::uint8_t {
  Read,
  Write,  // a store, or a line that the cache above writes back
  Atomic,
  Prefetch,
  Victim,  // a clean line that the cache above has evicted
  Copy,    // from the host, between kernels
};

// What a policy is told of one lookup in its cache.
struct CacheAccess {
  Address line = 0;           // its first byte
  std::uint16_t sectors = 0;  // bit n is the n-th 32 bytes of the line
  AccessKind kind = AccessKind::Read;
  const Site* site = nullptr;    // the instruction, until its kernel ends; null for a Copy
  std::uint32_t site_index = 0;  // into Kernel::sites()
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;  // its place among those of its SM
  std::uint32_t part = 0;  // which of the instruction's lines this is
  double cycle = 0;
  std::uint64_t kernel = 0;  // a hash of its name; 0 in L1, whose policies last for only one kernel
};

// Each SM's L1 has its own policies. So has each slice of a cache that SMs share, and then `sets` is the slice's.
struct CacheShape {
  std::uint32_t sets = 1;
  std::uint32_t ways = 1;
  std::uint64_t seed = 0;  // differs from cache to cache
  Bytes line_size = 128;
};

}  // namespace warpline
