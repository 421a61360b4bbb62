#pragma once

#include <cstdint>
#include <unordered_map>

#include "sim/model/sectors.h"

namespace warpline {

// A set of 32-byte sectors, given as a line's first byte and a mask.
class SectorSet {
 public:
  static constexpr Bytes kPageSize = 64 * kSectorBytes;

  SectorMask among(Address line, SectorMask sectors) const {
    const auto page = pages_.find(line / kPageSize);
    return page == pages_.end() ? 0 : (page->second >> first_bit(line)) & sectors;
  }

  void add(Address line, SectorMask sectors) {
    if (sectors != 0) pages_[line / kPageSize] |= std::uint64_t{sectors} << first_bit(line);
  }

  void remove(Address line, SectorMask sectors) {
    const auto page = pages_.find(line / kPageSize);
    if (page != pages_.end()) page->second &= ~(std::uint64_t{sectors} << first_bit(line));
  }

  // A bit for each sector, by page number.
  const std::unordered_map<std::uint64_t, std::uint64_t>& pages() const { return pages_; }

 private:
  static unsigned first_bit(Address line) { return line % kPageSize / kSectorBytes; }

  std::unordered_map<std::uint64_t, std::uint64_t> pages_;
};

}  // namespace warpline
