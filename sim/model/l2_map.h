#pragma once

#include <algorithm>

#include "sim/config/config.h"
#include "sim/model/indexer.h"
#include "sim/model/sectors.h"

namespace warpline {

// Where in L2 a line lives. Lines are given by number.
class L2Map {
 public:
  explicit L2Map(const L2Config& l2)
      : split_(l2.partitions - 1),
        sets_(l2.on() ? static_cast<std::uint32_t>(l2.size / l2.partitions / l2.line_size / l2.ways) : 1),
        banks_(std::max(l2.banks / l2.partitions, 1U)),
        far_banks_(std::max(l2.banks - banks_, 1U)),
        // One bank serves both partitions if there is no second.
        first_far_bank_(l2.banks > 1 ? banks_ : 0),
        run_shift_(log2_of(l2.partition_interleave / l2.line_size)),
        bank_shift_(log2_of(std::max(l2.bank_interleave, l2.line_size) / l2.line_size)),
        page_shift_(l2.page_size == 0 ? 0 : log2_of(l2.page_size / l2.line_size)),
        set_of_(l2.set_index, sets_),
        bank_of_{Indexer(l2.bank_index, banks_), Indexer(l2.bank_index, far_banks_)} {}

  std::uint32_t sets() const { return sets_ << split_; }

  // Of each two neighbouring runs of lines, one lives in each partition.
  std::uint32_t home(std::uint64_t line) const {
    const std::uint64_t run = line >> run_shift_;
    return (run ^ (scramble(run >> 1U) >> 63U)) & split_;
  }

  // A partition numbers its own lines without gaps, and its copies of the other's likewise.
  std::uint32_t set(std::uint64_t line, std::uint32_t partition, bool is_copy) const {
    if (page_shift_ != 0) line ^= (scramble(line >> page_shift_) >> 40U) << page_shift_;
    const std::uint64_t in_run = line & ((std::uint64_t{1} << run_shift_) - 1);
    const std::uint64_t number = (line >> (run_shift_ + split_)) << run_shift_ | in_run;
    return partition * sets_ + set_of_(number + (is_copy ? kCopyOffset : 0));
  }

  std::uint32_t bank(std::uint64_t line, std::uint32_t partition) const {
    return partition * first_far_bank_ + bank_of_[partition](line >> bank_shift_);
  }

 private:
  static constexpr std::uint64_t kCopyOffset = 0x2545f4914f6cdd1d;

  std::uint32_t split_;  // 1 with two partitions
  std::uint32_t sets_;   // in each
  std::uint32_t banks_;
  std::uint32_t far_banks_;
  std::uint32_t first_far_bank_;
  unsigned run_shift_;
  unsigned bank_shift_;
  unsigned page_shift_;
  Indexer set_of_;
  std::array<Indexer, 2> bank_of_;
};

}  // namespace warpline
