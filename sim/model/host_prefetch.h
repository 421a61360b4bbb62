#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace warpline {

// Asks the host's processor to bring an address into its cache.
inline void host_prefetch(const void* address) {
  __builtin_prefetch(address);
  // g++ would otherwise drop a call to any function that only prefetches.
  asm volatile("");
}

constexpr std::size_t kHostLine = 64;

// It may lie past the end of the array, and `element` may be null.
template <typename Element>
void host_prefetch_ahead(const Element* element, std::size_t steps) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not point so far.
  host_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(element) + steps * sizeof(Element)));
}

template <std::size_t kBytes>
void host_prefetch_bytes(const void* first) {
  for (std::size_t offset = 0; offset < kBytes; offset += kHostLine)
    host_prefetch_ahead(static_cast<const char*>(first), offset);
}

// The start of an array; the processor follows a longer one by itself.
template <typename Element>
void host_prefetch_all(std::span<Element> elements) {
  constexpr std::size_t kMostBytes = 16 * kHostLine;
  const auto* bytes = reinterpret_cast<const char*>(elements.data());
  for (std::size_t offset = 0; offset < elements.size_bytes() && offset < kMostBytes; offset += kHostLine)
    host_prefetch(bytes + offset);
}

}  // namespace warpline
