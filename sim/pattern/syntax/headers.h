#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpline::pattern {

// The path of the header that `includer` names in quotes, if there is such a file.
std::optional<std::string> find_header(const std::string& includer, std::string_view name);

// Whether it comes with CUDA or with C, so that the little a kernel takes from it is built in.
bool is_system_header(std::string_view name);

// A sentence for a report or an error.
std::string missing_header_text(const std::string& header);

}  // namespace warpline::pattern
