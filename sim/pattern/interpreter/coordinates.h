#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "sim/stream/kernel.h"

namespace warpline::pattern {

// The x, y and z of the n-th element of `size`.
inline std::array<std::uint32_t, 3> coordinates_of(std::uint64_t n, const Dim3& size) {
  return {static_cast<std::uint32_t>(n % size.x), static_cast<std::uint32_t>(n / size.x % size.y),
          static_cast<std::uint32_t>(n / size.x / size.y)};
}

// "thread (3, 1) of block 2"
std::string thread_name(const Launch& launch, std::uint32_t thread, const std::array<std::uint32_t, 3>& block);

}  // namespace warpline::pattern
