#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "sim/base/text.h"

namespace warpline::test {

// A listing as nvdisasm would print it. Each line is a label or an instruction, which may end with "#" and the upper
// half of its encoding.
inline std::string listing_of(std::string_view lines) {
  std::string listing;
  unsigned count = 0;
  for (const std::string_view line : split(lines, '\n')) {
    const std::vector<std::string_view> parts = split(trim(line), '#');
    if (parts[0].empty()) continue;
    listing += parts[0].ends_with(':')
                   ? fmt::format("{}\n", parts[0])
                   : fmt::format("//## File \"k.cu\", line {}\n/*{:04x}*/ {} ;\n/* 0x{} */\n", count + 1, 16 * count,
                                 parts[0], parts.size() > 1 ? parts[1] : "1c00000000000");
    count += parts[0].ends_with(':') ? 0 : 1;
  }
  return listing;
}

}  // namespace warpline::test
