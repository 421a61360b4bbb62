#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sim/stream/kernel.h"

namespace warpline {

// Accepts the launches whose name is `pattern`, or matches it as a POSIX extended expression; all without one.
std::function<bool(const Launch&)> kernels_matching(const std::optional<std::string>& pattern);

}  // namespace warpline
