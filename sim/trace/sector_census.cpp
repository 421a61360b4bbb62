#include "sim/trace/sector_census.h"

#include <bit>

#include "sim/base/hash.h"
#include "sim/config/config.h"

namespace warpline {

void SectorCensus::add(std::uint64_t sector) {
  const std::uint64_t page = sector / kPageSectors;
  if (page != last_page_) {
    while (pages_.size() > most_pages_) {
      ++halvings_;
      std::erase_if(pages_, [&](const auto& entry) { return !sampled(entry.first); });
    }
    last_page_ = page;
    last_sectors_ = sampled(page) ? &pages_[page] : nullptr;
  }
  if (last_sectors_ != nullptr) last_sectors_->set(sector % kPageSectors);
}

Bytes SectorCensus::bytes() const {
  Bytes sectors = 0;
  for (const auto& entry : pages_) sectors += entry.second.count();
  return sectors * kSectorBytes << halvings_;
}

// Multiples of the golden ratio spread evenly, whatever the stride between pages.
bool SectorCensus::sampled(std::uint64_t page) const {
  return static_cast<unsigned>(std::countl_zero((page + 1) * kGoldenRatio)) >= halvings_;
}

}  // namespace warpline
