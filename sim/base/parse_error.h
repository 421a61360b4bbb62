#pragma once

#include <utility>

#include "sim/base/error.h"

namespace warpline {

// A fault found by code that does not know where its bytes came from. The reader above it adds the file and the place.
class ParseError : public Error {
 public:
  using Error::Error;
};

template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw ParseError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace warpline
