#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sim/model/slice/cache.h"
#include "sim/model/slice/dram.h"
#include "sim/model/slice/fabric.h"
#include "sim/model/slice/read_merger.h"

namespace warpline {

// The levels that serve one share of the addresses, wired as the config says.
class Slice {
 public:
  Slice(const Config& config, std::span<const CachePlan> plans, std::span<const CacheMap> maps, std::uint32_t number,
        Books& books, Arena& arena);
  Slice(const Slice&) = delete;
  Slice& operator=(const Slice&) = delete;

  Ticks serve(const LineRequest& request, Trip& trip) { return entries_[request.cluster]->serve(request, trip); }

  // As Cache's, for the first on the request's way.
  Cache::Sets preload_sets(const LineRequest& request) const {
    if (!mergers_.empty() && request.kind == AccessKind::Read) mergers_[request.cluster]->preload(request.line);
    return first_caches_.empty() ? Cache::Sets{} : first_caches_[request.cluster]->preload_sets(request);
  }
  void preload_lines(const LineRequest& request, Cache::Sets sets) const {
    if (!first_caches_.empty()) first_caches_[request.cluster]->preload_lines(request, sets);
  }

  void restart();

  // `level` is an index into the plans.
  Cache& cache(std::size_t level, std::uint32_t instance) const { return *caches_[level][instance]; }
  const Dram& dram() const { return dram_; }
  Ticks fabric_busy() const { return std::max(links_[0].busy, links_[1].busy); }

 private:
  Dram dram_;
  std::vector<std::vector<std::unique_ptr<Cache>>> caches_;
  std::array<Resource, 2> links_;
  std::deque<Fabric> fabrics_;
  std::vector<std::unique_ptr<ReadMerger>> mergers_;
  std::vector<const Cache*> first_caches_;  // by cluster
  Route entries_;
};

}  // namespace warpline
