#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <unordered_map>

#include "sim/model/sectors.h"

namespace warpline {

// A set of 32-byte sectors, given as a line's first byte and a mask.
class SectorSet {
 public:
  static constexpr Bytes kPageSize = 64 * kSectorBytes;

  static std::uint64_t bits_of(Address line, SectorMask sectors) { return std::uint64_t{sectors} << first_bit(line); }

  // The bytes from `first` to `last` that lie in these sectors of a page.
  static Bytes bytes_within(std::uint64_t page, std::uint64_t bits, Address first, Address last) {
    const Address start = page * kPageSize;
    if (first <= start && start + kPageSize - 1 <= last) return std::popcount(bits) * kSectorBytes;
    Bytes bytes = 0;
    for_each_lane(bits, [&](unsigned sector) {
      const Address from = std::max(start + sector * kSectorBytes, first);
      const Address to = std::min(start + (sector + 1) * kSectorBytes - 1, last);
      if (from <= to) bytes += to - from + 1;
    });
    return bytes;
  }

  SectorMask among(Address line, SectorMask sectors) const {
    const auto page = pages_.find(line / kPageSize);
    return page == pages_.end() ? 0 : (page->second >> first_bit(line)) & sectors;
  }

  void add(Address line, SectorMask sectors) {
    if (sectors != 0) pages_[line / kPageSize] |= bits_of(line, sectors);
  }

  void remove(Address line, SectorMask sectors) {
    const auto page = pages_.find(line / kPageSize);
    if (page != pages_.end()) page->second &= ~bits_of(line, sectors);
  }

  // A bit for each sector, by page number.
  const std::unordered_map<std::uint64_t, std::uint64_t>& pages() const { return pages_; }

 private:
  static unsigned first_bit(Address line) { return line % kPageSize / kSectorBytes; }

  std::unordered_map<std::uint64_t, std::uint64_t> pages_;
};

}  // namespace warpline
