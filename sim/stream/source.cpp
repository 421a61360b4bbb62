#include "sim/stream/source.h"

#include <fmt/core.h>

namespace warpline {

std::string name_of(const Allocation& allocation) {
  return allocation.name.empty() ? fmt::format("{:#x}", allocation.base) : allocation.name;
}

}  // namespace warpline
