#pragma once

#include <cstdint>

#include "sim/base/hash.h"
#include "sim/config/config.h"

namespace warpline {

// Takes `count` bits out of a number, from bit `first` on, and closes the gap.
class BitCutter {
 public:
  BitCutter() = default;
  BitCutter(unsigned first, unsigned count) : below_((std::uint64_t{1} << first) - 1), count_(count) {}

  std::uint64_t operator()(std::uint64_t number) const {
    const std::uint64_t moved = number >> count_;
    return moved ^ ((moved ^ number) & below_);
  }

 private:
  std::uint64_t below_ = 0;
  unsigned count_ = 0;
};

// Divides the memory side by address. A slice has an equal part of every cache's sets and banks and of DRAM's channels,
// so it needs no other. Lines are L2's, by number.
class Slicing {
 public:
  static constexpr std::uint32_t kMost = 8;

  explicit Slicing(const Config& config);

  std::uint32_t count() const { return 1U << bits_; }
  unsigned bits() const { return bits_; }
  unsigned unit_shift() const { return unit_shift_; }

  // Neighbouring units take the slices in turn, from a start that looks random. A full hash would overfill sets.
  std::uint32_t slice_of(std::uint64_t line) const {
    const std::uint64_t unit = line >> unit_shift_;
    return (unit + (scramble(unit >> bits_) >> 56U)) & last_;
  }

  // A slice numbers its lines without gaps.
  std::uint64_t within_slice(std::uint64_t line) const { return without_slice_(line); }

 private:
  unsigned unit_shift_ = 0;
  unsigned bits_ = 0;
  std::uint32_t last_ = 0;
  BitCutter without_slice_;
};

}  // namespace warpline
