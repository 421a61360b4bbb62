#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>

#include "sim/base/hash.h"
#include "sim/model/ledger.h"
#include "sim/model/request.h"
#include "sim/model/slicing.h"

namespace warpline {

// Remembers which launch last wrote each line of some slices, and counts what later launches read of that. It only
// watches, and unlike an Observer it works on the slice's own thread.
class Provenance {
 public:
  // The written memory that all slices follow between them, with 12 bytes for each line.
  static constexpr std::uint64_t kMostLines = std::uint64_t{1} << 24U;

  // `sharers` is how many such objects divide the memory side.
  Provenance(const Config& config, std::size_t sharers);

  void start_kernel(std::uint32_t serial);

  void came_from_dram(std::uint64_t line, SectorMask sectors) {
    if (Entry* entry = has_producers_ ? find(line, false) : nullptr) entry->from_dram |= sectors;
  }

  // Takes each request of an SM once it has been served.
  void served(const LineRequest& request) {
    if (has_producers_ && request.kind != AccessKind::Write && request.purpose == Purpose::Demand) note_read(request);
    if (request.kind == AccessKind::Read || request.line >= first_local_line_) return;
    if (Entry* entry = find(request.line, true)) entry->written |= request.sectors;
  }

  void finish_kernel(Ledger& ledger, KernelResult& result) const;

  // After a copy, a memset or a free, no launch has made what is there.
  void forget(Address base, Bytes size);

 private:
  static constexpr unsigned kPageShift = 8;
  static constexpr std::size_t kRecentPages = 512;

  struct Entry {
    std::uint32_t producer;
    SectorMask produced;
    // By the page's launch:
    SectorMask written;
    SectorMask read;
    SectorMask from_dram;
  };
  struct Page {
    std::uint32_t serial = 0;  // of the latest launch that came here
    std::array<Entry, std::size_t{1} << kPageShift> entries{};
  };
  struct Recent {
    std::uint64_t number = ~std::uint64_t{0};
    Page* page = nullptr;  // null if there is no such page
  };

  std::uint64_t page_of(std::uint64_t line) const {
    return (slicing_.within_slice(line) >> kPageShift) * Slicing::kMost + slicing_.slice_of(line);
  }
  Entry& entry_in(Page& page, std::uint64_t line) const {
    return page.entries[slicing_.within_slice(line) % page.entries.size()];
  }

  Entry* find(std::uint64_t line, bool adds) {
    const std::uint64_t number = page_of(line);
    Recent& recent = recent_[scramble(number) % kRecentPages];
    if (recent.number != number || (adds && recent.page == nullptr)) [[unlikely]]
      recent = {number, open_page(number, adds)};
    return recent.page != nullptr ? &entry_in(*recent.page, line) : nullptr;
  }

  Page* open_page(std::uint64_t number, bool adds);
  bool make_room();
  void note_read(const LineRequest& request);

  const Slicing slicing_;
  const unsigned line_shift_;
  const std::uint64_t first_local_line_;
  const std::size_t most_pages_;
  std::unordered_map<std::uint64_t, std::unique_ptr<Page>> pages_;
  std::array<Recent, kRecentPages> recent_;  // only pages that this launch has opened
  std::uint32_t serial_ = 0;
  bool has_producers_ = false;
  bool has_overflowed_ = false;                                               // in this launch
  std::map<std::pair<std::uint32_t, std::uint32_t>, AccountInflow> inflows_;  // by account and producer
  AccountInflow* latest_inflow_ = nullptr;
};

}  // namespace warpline
