#include "sim/analysis/resident_arrays.h"

#include <fmt/core.h>

#include "sim/analysis/sector_set.h"

namespace warpline {
namespace {

void take_from(ArrayFootprint& sum, const ArrayFootprint& array) {
  --sum.count;
  sum.size -= array.size;
  sum.in_l2 -= array.in_l2;
  sum.in_l2_twice -= array.in_l2_twice;
}

}  // namespace

void ResidentArrays::enter(const ArrayFootprint& array) {
  if (array.in_l2 == 0) return;
  ranking_.emplace(~array.in_l2, array.base);
  ++sum_.count;
  sum_.size += array.size;
  sum_.in_l2 += array.in_l2;
  sum_.in_l2_twice += array.in_l2_twice;
}

void ResidentArrays::leave(const ArrayFootprint& array) {
  if (ranking_.erase({~array.in_l2, array.base}) > 0) take_from(sum_, array);
}

std::map<Address, ArrayFootprint>::iterator ResidentArrays::first_reaching(Address address) {
  const auto next = allocations_.upper_bound(address);
  return next != allocations_.begin() && std::prev(next)->second.last() >= address ? std::prev(next) : next;
}

void ResidentArrays::allocate(const Allocation& allocation) {
  if (allocation.size == 0) return;
  ArrayFootprint array = {name_of(allocation), Space::Global, allocation.base, allocation.size};
  // What it overlaps must have been freed unseen.
  for (auto old = first_reaching(array.base); old != allocations_.end() && old->first <= array.last();) {
    release((old++)->first);
  }
  measure(array);
  enter(array);
  allocations_[allocation.base] = std::move(array);
}

void ResidentArrays::release(Address base) {
  if (const auto freed = allocations_.extract(base)) leave(freed.mapped());
}

void ResidentArrays::for_each_in_page(std::uint64_t page, const std::function<void(ArrayFootprint&)>& visit) {
  for (auto entry = first_reaching(page * SectorSet::kPageSize);
       entry != allocations_.end() && entry->first / SectorSet::kPageSize <= page; ++entry) {
    visit(entry->second);
  }
}

void ResidentArrays::change(std::uint64_t page, const L2Contents::Page& before, const L2Contents::Page& after) {
  for_each_in_page(page, [&](ArrayFootprint& array) {
    const auto bytes = [&](std::uint64_t bits) {
      return SectorSet::bytes_within(page, bits, array.base, array.last());
    };
    leave(array);
    array.in_l2 += bytes(after.held()) - bytes(before.held());
    array.in_l2_twice += bytes(after.held_twice()) - bytes(before.held_twice());
    enter(array);
  });
}

const ArrayFootprint* ResidentArrays::allocation_of(const ArrayFootprint& array) const {
  const auto found = allocations_.find(array.base);
  return found != allocations_.end() && found->second.size == array.size ? &found->second : nullptr;
}

void ResidentArrays::measure(ArrayFootprint& array) const {
  if (const ArrayFootprint* known = allocation_of(array)) {
    array.in_l2 = known->in_l2;
    array.in_l2_twice = known->in_l2_twice;
    return;
  }
  for (auto page = l2_.pages().lower_bound(array.base / SectorSet::kPageSize);
       page != l2_.pages().end() && page->first <= array.last() / SectorSet::kPageSize; ++page) {
    array.in_l2 += SectorSet::bytes_within(page->first, page->second.held(), array.base, array.last());
    array.in_l2_twice += SectorSet::bytes_within(page->first, page->second.held_twice(), array.base, array.last());
  }
}

std::vector<ArrayFootprint> ResidentArrays::others(const std::vector<ArrayFootprint>& listed, std::size_t most) const {
  ArrayFootprint rest = sum_;
  std::set<Address> skipped;
  for (const ArrayFootprint& array : listed) {
    const ArrayFootprint* known = allocation_of(array);
    if (known != nullptr && known->in_l2 > 0 && skipped.insert(known->base).second) take_from(rest, *known);
  }
  std::vector<ArrayFootprint> rows;
  for (auto next = ranking_.begin(); rest.count == 1 || (rest.count > 0 && rows.size() < most); ++next) {
    if (!skipped.contains(next->second)) take_from(rest, rows.emplace_back(allocations_.at(next->second)));
  }
  rest.name = fmt::format("({} other arrays)", format_count(rest.count));
  if (rest.count > 0) rows.push_back(std::move(rest));
  return rows;
}

}  // namespace warpline
