#pragma once

#include <cstddef>
#include <span>

namespace warpline {

// Asks the host's processor to bring an address into its cache.
inline void host_prefetch(const void* address) {
  __builtin_prefetch(address);
  // g++ would otherwise drop a call to any function that only prefetches.
  asm volatile("");
}

// The start of an array; the processor follows a longer one by itself.
template <typename Element>
void host_prefetch_all(std::span<Element> elements) {
  constexpr std::size_t kHostLine = 64;
  constexpr std::size_t kMostBytes = 16 * kHostLine;
  const auto* bytes = reinterpret_cast<const char*>(elements.data());
  for (std::size_t offset = 0; offset < elements.size_bytes() && offset < kMostBytes; offset += kHostLine)
    host_prefetch(bytes + offset);
}

}  // namespace warpline
