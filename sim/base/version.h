#pragma once

#include <string_view>

namespace warpline {

std::string_view version();

}  // namespace warpline
