#include "sim/analysis/working_sets.h"

#include <algorithm>
#include <set>

namespace warpline {
namespace {

// A SectorSet in the order of addresses.
class OrderedSectors {
 public:
  explicit OrderedSectors(const SectorSet& set) : pages_(set.pages().begin(), set.pages().end()) {
    std::ranges::sort(pages_);
  }

  // An array's own bytes in the sectors of the set.
  Bytes bytes_in(const ArrayFootprint& array) const {
    if (array.size == 0) return 0;
    const Address last = array.base + std::min(array.size - 1, ~array.base);
    Bytes bytes = 0;
    auto page = std::ranges::lower_bound(pages_, array.base / SectorSet::kPageSize, {}, &Page::first);
    for (; page != pages_.end() && page->first <= last / SectorSet::kPageSize; ++page) {
      for_each_lane(page->second, [&](unsigned sector) {
        const Address start = page->first * SectorSet::kPageSize + sector * kSectorBytes;
        const Address from = std::max(start, array.base);
        const Address to = std::min(start + kSectorBytes - 1, last);
        if (from <= to) bytes += to - from + 1;
      });
    }
    return bytes;
  }

 private:
  using Page = std::pair<std::uint64_t, std::uint64_t>;

  std::vector<Page> pages_;
};

Bytes bytes_in_both(const SectorSet& one, const SectorSet& other) {
  Bytes bytes = 0;
  for (const auto& page : one.pages()) {
    const auto same = other.pages().find(page.first);
    if (same != other.pages().end()) bytes += std::popcount(page.second & same->second) * kSectorBytes;
  }
  return bytes;
}

}  // namespace

void WorkingSets::kernel_started(const Kernel& kernel, const Occupancy& /*occupancy*/, double /*cycle*/) {
  global_ = {};
  local_.clear();
  by_site_.clear();
  for (const Site& site : kernel.sites()) {
    Touched* touched = site.space == Space::Local ? &local_[site.array.empty() ? "(local)" : site.array] : &global_;
    by_site_.push_back(site.kind == Kind::Prefetch ? nullptr : touched);
  }
}

void WorkingSets::transaction(const TransactionEvent& event) {
  Touched* touched = by_site_[event.site];
  if (touched == nullptr) return;
  touched->all.add(event.line, event.sectors);
  if (event.write) touched->written.add(event.line, event.sectors);
}

std::vector<ArrayFootprint> WorkingSets::finish(const KernelResult& result, const Simulator& simulator) const {
  SectorSet held;
  SectorSet held_twice;
  simulator.for_each_l2_line([&](Address line, SectorMask valid) {
    held_twice.add(line, held.among(line, valid));
    held.add(line, valid);
  });

  std::vector<ArrayFootprint> arrays;
  std::set<Address> listed;
  for (const ArrayResult& array : result.arrays) {
    if (array.space != Space::Global) continue;
    arrays.push_back({array.name, array.space, array.base, array.size});
    listed.insert(array.base);
  }
  for (const auto& [base, idle] : allocations_) {
    if (listed.contains(base)) continue;
    arrays.push_back({name_of(idle), Space::Global, base, idle.size});
  }
  const auto measure = [&arrays](const SectorSet& set, Bytes ArrayFootprint::*field) {
    const OrderedSectors sectors(set);
    for (ArrayFootprint& array : arrays) array.*field = sectors.bytes_in(array);
  };
  measure(global_.all, &ArrayFootprint::working_set);
  measure(global_.written, &ArrayFootprint::written);
  measure(held, &ArrayFootprint::in_l2);
  measure(held_twice, &ArrayFootprint::in_l2_twice);
  for (const auto& [name, touched] : local_) {
    arrays.push_back({.name = name,
                      .space = Space::Local,
                      .working_set = bytes_in_both(touched.all, touched.all),
                      .written = bytes_in_both(touched.written, touched.all),
                      .in_l2 = bytes_in_both(touched.all, held),
                      .in_l2_twice = bytes_in_both(touched.all, held_twice)});
  }
  std::erase_if(arrays, [](const ArrayFootprint& array) { return array.working_set + array.in_l2 == 0; });
  std::stable_sort(arrays.begin(), arrays.end(), [](const ArrayFootprint& left, const ArrayFootprint& right) {
    return std::pair(left.working_set, left.in_l2) > std::pair(right.working_set, right.in_l2);
  });
  return arrays;
}

}  // namespace warpline
