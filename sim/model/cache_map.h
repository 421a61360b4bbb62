#pragma once

#include <algorithm>

#include "sim/model/cache_plan.h"
#include "sim/model/indexer.h"
#include "sim/model/sectors.h"
#include "sim/model/slicing.h"

namespace warpline {

// Where one instance's slice would hold a line.
struct Whereabouts {
  std::uint32_t set;  // in either partition
  bool is_copy;       // its home is the other partition

  Whereabouts in_twin() const { return {set, !is_copy}; }
};

// Where a line lives in a cache beyond the SMs. Lines are given by number. Sets and banks are numbered through the
// whole level, one instance after another, or else within one instance's slice.
class CacheMap {
 public:
  CacheMap(const CachePlan& plan, const Slicing& slicing)
      : slicing_(slicing),
        instances_(plan.instances),
        split_(plan.keys.partitions - 1),
        sets_(plan.sets()),
        banks_(std::max(plan.keys.banks / instances_, 1U)),
        first_larger_(instances_ - (plan.keys.banks > instances_ ? plan.keys.banks % instances_ : 0)),
        run_shift_(log2_of(plan.keys.partition_interleave / plan.keys.line_size)),
        bank_shift_(log2_of(std::max(plan.keys.bank_interleave, plan.keys.line_size) / plan.keys.line_size)),
        atomics_shift_(std::max(
            log2_of(std::max(plan.keys.atomic_interleave, plan.keys.line_size) / plan.keys.line_size), bank_shift_)),
        page_shift_(plan.keys.page_size == 0 ? 0 : log2_of(plan.keys.page_size / plan.keys.line_size)),
        without_side_(run_shift_ + kPairBit, split_),
        set_of_(plan.keys.set_index, sets_in_slice()),
        bank_of_{Indexer(plan.keys.bank_index, banks_in_slice(0)),
                 Indexer(plan.keys.bank_index, banks_in_slice(instances_ - 1))} {}
  explicit CacheMap(const Config& config) : CacheMap(l2_plan(config), Slicing(config)) {}

  std::uint32_t instances() const { return instances_; }
  std::uint32_t sets() const { return sets_ * instances_; }
  std::uint32_t banks() const { return bank_numbered(0, 0, instances_); }
  std::uint32_t sets_in_slice() const { return std::max(sets_ >> slicing_.bits(), 1U); }
  std::uint32_t banks_in_slice(std::uint32_t instance) const {
    return std::max(banks_ >> slicing_.bits(), 1U) + (instance >= first_larger_ ? 1 : 0);
  }

  // Two runs of lines whose numbers differ only in kPairBit live in different partitions, and have the same sets.
  // Without partitions it is the instance that asks.
  std::uint32_t home(std::uint64_t line, std::uint32_t asking = 0) const {
    const std::uint64_t run = line >> run_shift_;
    return split_ == 0 ? asking : (kParities >> (run & 15U) ^ scramble(run >> (kPairBit + 1)) >> 63U) & 1U;
  }

  [[gnu::always_inline]] Whereabouts whereabouts(std::uint64_t line, std::uint32_t instance) const {
    return {set_in_slice(line), home(line, instance) != instance};
  }

  [[gnu::always_inline]] std::uint32_t bank_in_slice(std::uint64_t line, std::uint32_t instance) const {
    return bank_of_unit(line, bank_shift_, instance);
  }

  std::uint32_t atomics_bank_in_slice(std::uint64_t line, std::uint32_t instance) const {
    return bank_of_unit(line, atomics_shift_, instance);
  }

  std::uint32_t set(std::uint64_t line, std::uint32_t instance) const {
    return instance * sets_ + (set_in_slice(line) << slicing_.bits()) + slicing_.slice_of(line);
  }

  std::uint32_t bank_numbered(std::uint32_t in_slice, std::uint32_t slice, std::uint32_t instance) const {
    return instance * banks_ + (instance - std::min(instance, first_larger_)) + (in_slice << slicing_.bits()) + slice;
  }
  std::uint32_t bank(std::uint64_t line, std::uint32_t instance) const {
    return bank_numbered(bank_in_slice(line, instance), slicing_.slice_of(line), instance);
  }

 private:
  static constexpr unsigned kPairBit = 3;
  static constexpr unsigned kParities = 0x6996;  // of each number of four bits

  [[gnu::always_inline]] std::uint32_t bank_of_unit(std::uint64_t line, unsigned unit_shift,
                                                    std::uint32_t instance) const {
    return bank_of_[instance >= first_larger_ ? 1 : 0](slicing_.within_slice(line) >> unit_shift);
  }

  // A partition numbers its own lines without gaps.
  [[gnu::always_inline]] std::uint32_t set_in_slice(std::uint64_t line) const {
    if (page_shift_ != 0) line ^= (scramble(line >> page_shift_) >> 40U) << page_shift_;
    return set_of_(slicing_.within_slice(without_side_(line)));
  }

  Slicing slicing_;
  std::uint32_t instances_;
  std::uint32_t split_;  // 1 with two partitions
  std::uint32_t sets_;   // in each instance
  std::uint32_t banks_;
  std::uint32_t first_larger_;  // instances from this one on have one more bank
  unsigned run_shift_;
  unsigned bank_shift_;
  unsigned atomics_shift_;
  unsigned page_shift_;
  BitCutter without_side_;
  Indexer set_of_;
  std::array<Indexer, 2> bank_of_;
};

}  // namespace warpline
