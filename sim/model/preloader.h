#pragma once

#include <array>
#include <cstdint>

#include "sim/model/l1_cache.h"

namespace warpline {

// Brings the tags that coming accesses will need into the host's cache, many at once so that its misses overlap.
// It changes no result.
class Preloader {
 public:
  Preloader(const Config& config, const Crossbar& crossbar, const L2Cache& l2)
      : crossbar_(crossbar),
        l2_(l2),
        l1_shift_(log2_of(config.l1.line_size)),
        l2_shift_(log2_of(config.l2.line_size)) {}

  void add(const L1Cache& l1, std::uint32_t sm, Address address, bool write) {
    if (count_ == expected_.size()) return;
    const std::uint32_t set = l1.set_of(sm, address >> l1_shift_);
    l1.tags().preload_set(set);
    expected_[count_++] = {address, sm, set, {}, write};
  }

  void clear() { count_ = 0; }

  void run(const L1Cache& l1) {
    std::size_t misses = 0;
    for (std::size_t index = 0; index < count_; ++index) {
      const Expected access = expected_[index];
      expected_[misses] = access;
      const TagArray::Guess guess = l1.tags().preload_line(access.l1_set, access.address >> l1_shift_);
      if (access.write) l1.written_bytes().preload(guess.slot);
      misses += access.write || !guess.present ? 1 : 0;
    }
    for (std::size_t index = 0; index < misses; ++index) {
      Expected& miss = expected_[index];
      miss.l2_sets = l2_.preload_sets(miss.address >> l2_shift_, crossbar_.partition_of(miss.sm), miss.write);
      crossbar_.preload(miss.sm, miss.address >> l2_shift_);
    }
    for (std::size_t index = 0; index < misses; ++index) {
      const Expected& miss = expected_[index];
      l2_.preload_lines(miss.address >> l2_shift_, miss.l2_sets, miss.write);
    }
    count_ = 0;
  }

 private:
  struct Expected {
    Address address;
    std::uint32_t sm;
    std::uint32_t l1_set;
    L2Cache::Sets l2_sets;
    bool write;
  };

  const Crossbar& crossbar_;
  const L2Cache& l2_;
  unsigned l1_shift_;
  unsigned l2_shift_;
  std::array<Expected, 256> expected_{};
  std::size_t count_ = 0;
};

}  // namespace warpline
