#include "sim/model/slice/provenance.h"

#include <algorithm>
#include <utility>

#include "sim/model/sectors.h"

namespace warpline {

Provenance::Provenance(const Config& config, std::size_t sharers)
    : slicing_(config),
      line_shift_(log2_of(config.l2.line_size)),
      first_local_line_(kLocalBase >> line_shift_),
      most_pages_((kMostLines >> kPageShift) / sharers) {}

void Provenance::start_kernel(std::uint32_t serial) {
  serial_ = serial;
  has_producers_ = !pages_.empty();
  has_overflowed_ = false;
  recent_.fill({});
  inflows_.clear();
  latest_inflow_ = nullptr;
}

// Once in a launch, drops the pages that neither it nor the one before has come to.
bool Provenance::make_room() {
  if (pages_.size() >= most_pages_ && !std::exchange(has_overflowed_, true))
    std::erase_if(pages_, [&](const auto& entry) { return entry.second->serial + 1 < serial_; });
  return pages_.size() < most_pages_;
}

Provenance::Page* Provenance::open_page(std::uint64_t number, bool adds) {
  const auto found = pages_.find(number);
  if (found == pages_.end()) {
    if (!adds || !make_room()) return nullptr;
    return (pages_[number] = std::make_unique<Page>(Page{serial_})).get();
  }
  Page& page = *found->second;
  if (page.serial == serial_) return &page;
  for (Entry& entry : page.entries)
    entry = entry.written != 0 ? Entry{page.serial, entry.written} : Entry{entry.producer, entry.produced};
  page.serial = serial_;
  return &page;
}

void Provenance::note_read(const LineRequest& request) {
  Entry* entry = find(request.line, false);
  if (entry == nullptr) return;
  const SectorMask fresh = request.sectors & entry->produced & ~entry->read & ~entry->written;
  if (fresh == 0) return;
  entry->read |= fresh;
  const std::pair key(request.from.account, entry->producer);
  if (latest_inflow_ == nullptr || std::pair(latest_inflow_->account, latest_inflow_->producer) != key)
    latest_inflow_ = &inflows_.try_emplace(key, AccountInflow{key.first, key.second}).first->second;
  latest_inflow_->read_back += count_sectors(fresh & entry->from_dram);
  latest_inflow_->found_in_l2 += count_sectors(fresh & ~entry->from_dram);
}

void Provenance::finish_kernel(Ledger& ledger, KernelResult& result) const {
  for (const auto& entry : inflows_) ledger.add(entry.second);
  result.wrote_too_much_to_follow |= has_overflowed_;
}

void Provenance::forget(Address base, Bytes size) {
  if (size == 0 || pages_.empty()) return;
  const std::uint64_t first = base >> line_shift_;
  const std::uint64_t last = last_address(base, size) >> line_shift_;
  // A stripe is the shortest run of lines that is made of whole pages.
  const unsigned spare_bits = std::max(slicing_.unit_shift(), kPageShift) - kPageShift;
  const unsigned stripe_shift = kPageShift + spare_bits + slicing_.bits();
  const std::uint64_t stripe_pages = std::uint64_t{Slicing::kMost} << spare_bits;
  const auto forget_in = [&](std::uint64_t number, Page& page) {
    const std::uint64_t start = number / stripe_pages << stripe_shift;
    const std::uint64_t end = start + (std::uint64_t{1} << stripe_shift) - 1;
    if (start >= first && end <= last) return true;
    for (std::uint64_t line = std::max(start, first); line <= std::min(end, last); ++line) {
      if (page_of(line) == number) entry_in(page, line) = {};
    }
    return false;
  };
  const std::uint64_t first_page = (first >> stripe_shift) * stripe_pages;
  const std::uint64_t end_page = ((last >> stripe_shift) + 1) * stripe_pages;
  if (end_page - first_page > pages_.size()) {
    std::erase_if(pages_, [&](const auto& entry) { return forget_in(entry.first, *entry.second); });
    return;
  }
  for (std::uint64_t number = first_page; number < end_page; ++number) {
    const auto found = pages_.find(number);
    if (found != pages_.end() && forget_in(number, *found->second)) pages_.erase(found);
  }
}

}  // namespace warpline
