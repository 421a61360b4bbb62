#include "sim/pattern/interpreter/coordinates.h"

#include <fmt/core.h>

namespace warpline::pattern {
namespace {

std::string coordinates_text(const std::array<std::uint32_t, 3>& at, const Dim3& size) {
  if (size.z > 1) return fmt::format("({}, {}, {})", at[0], at[1], at[2]);
  return size.y > 1 ? fmt::format("({}, {})", at[0], at[1]) : std::to_string(at[0]);
}

}  // namespace

std::string thread_name(const Launch& launch, std::uint32_t thread, const std::array<std::uint32_t, 3>& block) {
  return fmt::format("thread {} of block {}", coordinates_text(coordinates_of(thread, launch.block), launch.block),
                     coordinates_text(block, launch.grid));
}

}  // namespace warpline::pattern
