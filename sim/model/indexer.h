#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "sim/base/hash.h"
#include "sim/config/config.h"

namespace warpline {

// Spreads numbers below 2^63 over any count of sets, banks or channels.
class Indexer {
 public:
  Indexer(Indexing function, std::uint32_t count)
      : function_(function),
        count_(count),
        reciprocal_(~std::uint64_t{0} / count),
        bits_(std::bit_width(std::max(count, 2U) - 1)) {}

  std::uint32_t operator()(std::uint64_t number) const {
    if (function_ == Indexing::Rotate) {
      // Each run of `count` numbers covers every index once, from a start that looks random.
      const Division division = divide(number);
      const std::uint32_t index = division.remainder + pick(scramble(division.quotient), count_);
      return index >= count_ ? index - count_ : index;
    }
    if (function_ == Indexing::Fold) {
      // Any power-of-two stride then covers a power-of-two count evenly.
      for (unsigned shift = bits_; shift < kFoldedBits; shift *= 2) number ^= number >> shift;
      return (count_ & (count_ - 1)) == 0 ? number & (count_ - 1) : divide(number).remainder;
    }
    if (function_ == Indexing::Hash) return pick(scramble(number), count_);
    return divide(function_ == Indexing::Xor ? fermi_xor(number) : number).remainder;
  }

 private:
  static constexpr unsigned kFoldedBits = 32;

  struct Division {
    std::uint64_t quotient;
    std::uint32_t remainder;
  };

  Division divide(std::uint64_t number) const {
    const auto quotient = static_cast<std::uint64_t>((static_cast<__uint128_t>(number) * reciprocal_) >> 64U);
    const std::uint64_t remainder = number - quotient * count_;
    const bool short_by_one = remainder >= count_;
    return {quotient + (short_by_one ? 1 : 0), static_cast<std::uint32_t>(remainder - (short_by_one ? count_ : 0))};
  }

  // The low five bits, xored with bits 6, 7, 8, 10 and 12, as Fermi's L1 does with a line's number.
  static std::uint64_t fermi_xor(std::uint64_t number) {
    return number ^ ((number >> 6U) & 7U) ^ ((number >> 7U) & 8U) ^ ((number >> 8U) & 16U);
  }

  Indexing function_;
  std::uint32_t count_;
  std::uint64_t reciprocal_;
  unsigned bits_;
};

}  // namespace warpline
