#include "sim/pattern/syntax/headers.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "sim/base/text.h"
#include "sim/base/words.h"

namespace warpline::pattern {

std::optional<std::string> find_header(const std::string& includer, std::string_view name) {
  std::string relative(name);
  std::ranges::replace(relative, '\\', '/');  // as on Windows
  const std::filesystem::path path = std::filesystem::path(includer).parent_path() / relative;
  std::error_code ignored;
  return is_regular_file(path, ignored) ? std::optional(path.string()) : std::nullopt;
}

bool is_system_header(std::string_view name) {
  constexpr std::string_view kNames =
      "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_fp16.h cuda_bf16.h device_launch_parameters.h device_functions.h "
      "vector_types.h cooperative_groups.h stdio.h stdlib.h stdint.h string.h math.h float.h limits.h assert.h time.h";
  return name.starts_with("hip/") || is_among(kNames, name);
}

std::string missing_header_text(const std::string& header) {
  return fmt::format("The header \"{}\" was not found beside the file that includes it, so what it defines is missing.",
                     shorten(header, 100));
}

}  // namespace warpline::pattern
