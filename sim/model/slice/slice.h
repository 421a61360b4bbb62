#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/model/slice/cache.h"
#include "sim/model/slice/dram.h"
#include "sim/model/slice/fabric.h"
#include "sim/model/slice/read_merger.h"

namespace warpline {

// Where one cluster's requests enter a slice.
struct Entrance {
  MemoryLevel* first_level = nullptr;
  Cache* cache = nullptr;        // the same, unless that is DRAM
  ReadMerger* merger = nullptr;  // if reads are merged

  // `where` is in `cache`.
  [[gnu::always_inline]] Ticks serve(const LineRequest& request, const Whereabouts& where, Trip& trip) {
    if (cache != nullptr) cache->expect(request);
    const auto pass_on = [&] {
      return cache != nullptr ? cache->serve(request, where, trip) : first_level->serve(request, trip);
    };
    return merges(request) ? merger->read(request, trip, pass_on) : pass_on();
  }

  bool merges(const LineRequest& request) const {
    return request.kind == AccessKind::Read && request.purpose == Purpose::Demand && !request.is_multicast &&
           merger != nullptr;
  }
};

// The levels that serve one share of the addresses, wired as the config says.
class Slice {
 public:
  Slice(const Config& config, std::span<const CachePlan> plans, std::span<const CacheMap> maps, std::uint32_t number,
        Books& books, Arena& arena);
  Slice(const Slice&) = delete;
  Slice& operator=(const Slice&) = delete;

  Entrance& entrance(std::uint32_t cluster) { return entrances_[cluster]; }

  void restart();

  // `level` is an index into the plans.
  Cache& cache(std::size_t level, std::uint32_t instance) const { return *caches_[level][instance]; }
  const Dram& dram() const { return dram_; }
  const Fabric& fabric() const { return fabric_; }

 private:
  Dram dram_;
  Fabric fabric_;
  std::vector<ReadMerger> mergers_;  // one for each instance of the first level
  std::vector<std::vector<std::unique_ptr<Cache>>> caches_;
  std::vector<Entrance> entrances_;  // by cluster
};

}  // namespace warpline
