#pragma once

#include <vector>

#include "sim/analysis/analysis.h"
#include "sim/analysis/reuse_stack.h"
#include "sim/analysis/sector_set.h"

namespace warpline {

using Lacks = std::array<Lack, kMostSectors>;

// The caches of one level, each shadowed by ideal caches of every size, with the tallies of one kernel.
class ShadowLevel {
 public:
  // The curve's sizes, in lines of one cache, go up to `largest` and include `simulated`.
  ShadowLevel(std::size_t caches, std::uint64_t largest, std::initializer_list<std::uint64_t> simulated);

  Lack lacking_everywhere() const { return static_cast<Lack>(sizes_.size()); }

  // Call it before fill(), with the lacks that use() gave. `lines` is the size of the simulated cache.
  void classify(std::size_t cache, const LookupEvent& read, const Lacks& lacks, std::uint64_t lines);

  StackedLine& use(std::size_t cache, Address line) { return caches_[cache].stack.use(line); }
  std::vector<Address> take_used_lines(std::size_t cache) { return caches_[cache].stack.take_used_lines(); }
  void fill(std::size_t cache, Address line, StackedLine& stacked, SectorMask sectors);
  void invalidate(std::size_t cache, Address line, SectorMask sectors);

  void count_read(Lack lack) { ++reads_by_lack_[lack]; }
  void count_fetch(Lack lack) { ++fetches_by_lack_[lack]; }

  // Ends the tallies, and keeps the contents. A curve's size is `line_bytes` for each line of one cache.
  LevelAnalysis finish(Bytes line_bytes, Bytes simulated_size, std::uint64_t simulated_fetches);

 private:
  struct Cache {
    ReuseStack stack;
    SectorSet ever_held;
    SectorSet invalidated;
  };

  std::vector<std::uint64_t> sizes_;
  std::vector<Cache> caches_;
  SectorSet ever_held_;  // by any of them
  std::map<std::uint32_t, MissCounts> misses_by_site_;
  std::array<std::uint64_t, 256> reads_by_lack_{};
  std::array<std::uint64_t, 256> fetches_by_lack_{};
};

}  // namespace warpline
