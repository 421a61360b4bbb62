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

// Bounds the time and the memory of a run with values. A step is about one integer operation of a warp.
class Budget {
 public:
  Budget(std::uint64_t steps, std::string reason) : limit_(steps), reason_(std::move(reason)) {}

  void spend(std::uint64_t steps) {
    spent_ += steps;
    if (spent_ > limit_) run_out();
  }
  [[noreturn]] void run_out() const { throw Fault(line_, reason_); }

  // The line to name if the steps run out.
  void blame(std::uint32_t line) { line_ = line; }
  std::uint64_t spent() const { return spent_; }

 private:
  std::uint64_t limit_;
  std::string reason_;
  std::uint64_t spent_ = 0;
  std::uint32_t line_ = 0;
};

}  // namespace warpline::exercises
