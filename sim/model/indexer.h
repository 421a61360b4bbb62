#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/base/hash.h"
#include "sim/config/config.h"

namespace warpline {

// Spreads numbers below 2^63 over any count of sets, banks or channels.
class Indexer {
 public:
  // `masks` stand in for the polynomial, if there is one for each bit of the index.
  Indexer(Indexing function, std::uint32_t count, std::span<const std::uint64_t> masks = {})
      : function_(function),
        count_(count),
        reciprocal_(~std::uint64_t{0} / count),
        is_power_of_two_(std::has_single_bit(count)) {
    if (function != Indexing::Polynomial) return;
    if (std::uint64_t{1} << masks.size() == count) {
      tabulate([masks](unsigned bit) {
        std::uint32_t column = 0;
        for (std::size_t row = 0; row < masks.size(); ++row) column |= (masks[row] >> bit & 1U) << row;
        return column;
      });
    } else {
      tabulate_remainders();
    }
  }

  [[gnu::always_inline]] std::uint32_t operator()(std::uint64_t number) const {
    if (function_ == Indexing::Rotate) {
      // Each run of `count` numbers covers every index once, from a start that looks random.
      const Division division = divide(number);
      const std::uint32_t index = division.remainder + pick(scramble(division.quotient), count_);
      return index >= count_ ? index - count_ : index;
    }
    if (function_ == Indexing::Polynomial) {
      std::uint32_t remainder = 0;
      for (unsigned byte = 0; byte < kHashedBytes; ++byte)
        remainder ^= remainders_[byte][(number >> (8 * byte)) & 0xffU];
      return is_power_of_two_ ? remainder & (count_ - 1) : divide(remainder).remainder;
    }
    if (function_ == Indexing::Hash) return pick(scramble(number), count_);
    return divide(function_ == Indexing::Xor ? fermi_xor(number) : number).remainder;
  }

 private:
  static constexpr unsigned kHashedBytes = 5;

  struct Division {
    std::uint64_t quotient;
    std::uint32_t remainder;
  };

  // The number is divided by a polynomial over bits, so any power-of-two stride covers a power-of-two count evenly.
  void tabulate_remainders() {
    constexpr unsigned kSpareBits = 4;  // keep other counts nearly even
    const unsigned degree = std::bit_width(count_ | 2U) + (is_power_of_two_ ? 0 : kSpareBits + 1) - 1;
    const std::uint64_t polynomial = kGoldenRatio >> (63 - degree) | 1U;
    tabulate([polynomial, power = std::uint64_t{1}](unsigned /*bit*/) mutable {
      return std::exchange(power, std::min(power << 1U, (power << 1U) ^ polynomial));
    });
  }

  // `column_of` gives what each bit of a number flips in its index, from the lowest bit on.
  template <typename ColumnOf>
  void tabulate(ColumnOf column_of) {
    remainders_.resize(kHashedBytes);
    for (unsigned bit = 0; bit < 8 * kHashedBytes; ++bit) {
      auto& table = remainders_[bit / 8];
      const std::uint32_t column = column_of(bit), first = 1U << bit % 8;
      for (unsigned lower = 0; lower < first; ++lower) table[first + lower] = table[lower] ^ column;
    }
  }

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
  bool is_power_of_two_;
  std::vector<std::array<std::uint32_t, 256>> remainders_;  // of each byte of the number
};

}  // namespace warpline
