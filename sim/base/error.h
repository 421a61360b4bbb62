#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace warpline {

// A fault in what the user gave us. The message names the file, the place and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace warpline
