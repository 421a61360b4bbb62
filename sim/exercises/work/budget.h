#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "sim/exercises/fault.h"

namespace warpline::exercises {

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
