#pragma once

namespace warpline {

// Asks the host's processor to bring an address into its cache.
inline void host_prefetch(const void* address) {
  __builtin_prefetch(address);
  // g++ would otherwise drop a call to any function that only prefetches.
  asm volatile("");
}

}  // namespace warpline
