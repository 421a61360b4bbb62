#pragma once

#include <bitset>
#include <cstdint>
#include <unordered_map>

#include "sim/base/units.h"

namespace warpline {

// Counts distinct 32-byte sectors in bounded memory: exactly while they lie in few enough pages, then from a sample
// of the pages.
class SectorCensus {
 public:
  // The default is exact for 16 GiB of contiguous memory, and needs about 75 MB.
  explicit SectorCensus(std::size_t most_pages = 1U << 18) : most_pages_(most_pages) {}

  void add(std::uint64_t sector);

  Bytes bytes() const;
  bool exact() const { return halvings_ == 0; }

 private:
  static constexpr std::size_t kPageSectors = 2048;

  bool sampled(std::uint64_t page) const;

  std::size_t most_pages_;
  std::unordered_map<std::uint64_t, std::bitset<kPageSectors>> pages_;
  unsigned halvings_ = 0;
  std::uint64_t last_page_ = UINT64_MAX;
  std::bitset<kPageSectors>* last_sectors_ = nullptr;  // null if that page is not in the sample
};

}  // namespace warpline
