#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/analysis/analysis.h"
#include "sim/analysis/l2_contents.h"

namespace warpline {

// How much of each allocation L2 holds, kept up to date from its changes.
class ResidentArrays {
 public:
  explicit ResidentArrays(const L2Contents& l2) : l2_(l2) {}

  void allocate(const Allocation& allocation);
  void release(Address base);
  void change(std::uint64_t page, const L2Contents::Page& before, const L2Contents::Page& after);

  void for_each_in_page(std::uint64_t page, const std::function<void(ArrayFootprint&)>& visit);

  // Fills in `in_l2` and `in_l2_twice` of an allocation or of any other range.
  void measure(ArrayFootprint& array) const;

  // The allocations in L2 that are not among `listed`: the `most` that hold most, then one row for all the others.
  std::vector<ArrayFootprint> others(const std::vector<ArrayFootprint>& listed, std::size_t most) const;

 private:
  const ArrayFootprint* allocation_of(const ArrayFootprint& array) const;
  std::map<Address, ArrayFootprint>::iterator first_reaching(Address address);
  void enter(const ArrayFootprint& array);
  void leave(const ArrayFootprint& array);

  const L2Contents& l2_;
  std::map<Address, ArrayFootprint> allocations_;
  std::set<std::pair<Bytes, Address>> ranking_;  // ~in_l2, so the largest first; none that L2 lacks
  ArrayFootprint sum_ = {.count = 0};            // of those
};

}  // namespace warpline
