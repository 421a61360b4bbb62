#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "sim/model/result.h"

namespace warpline {

// The kernel's source with each line's cost, as HTML. It reads `input` and the source files that the kernel's sites
// name, and shows only the lines near those sites. Without a file that still fits, it shows
// the text that the sites carry. `link` gives the id of a site's pictures, or nothing.
std::string source_view(const KernelResult& kernel, const std::filesystem::path& input,
                        const std::function<std::string(std::uint32_t site)>& link);

}  // namespace warpline
