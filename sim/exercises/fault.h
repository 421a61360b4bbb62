#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "sim/base/error.h"

namespace warpline::exercises {

// Why code cannot pass, in full sentences for its author.
class Fault : public Error {
 public:
  Fault(std::uint32_t at_line, const std::string& reason) : Error(reason), line(at_line) {}

  std::uint32_t line;  // 0 for none
};

template <typename... Args>
[[noreturn]] void fault(std::uint32_t line, fmt::format_string<Args...> format, Args&&... args) {
  throw Fault(line, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace warpline::exercises
