#include "sim/model/slice/slice.h"

#include "sim/config/floor_plan.h"

namespace warpline {

Slice::Slice(const Config& config, std::span<const CachePlan> plans, std::span<const CacheMap> maps,
             std::uint32_t number, Books& books, Arena& arena)
    : dram_(config, number, books), caches_(plans.size()), entries_(cluster_count(config), &dram_) {
  const std::uint32_t slices = Slicing(config).count();
  for (std::size_t level = plans.size(); level-- > 0;) {
    const CachePlan& plan = plans[level];
    std::vector<std::unique_ptr<Cache>>& caches = caches_[level];
    for (std::uint32_t instance = 0; instance < plan.instances; ++instance) {
      const std::uint64_t seed = config.gpu.seed + (((level + 1) << 16U | instance << 4U | number) << 32U);
      caches.push_back(
          std::make_unique<Cache>(Cache::Setting{plan, maps[level], number, instance, seed, books, arena}, entries_));
    }
    for (std::uint32_t side = 0; plan.is_partitioned() && side < 2; ++side) {
      Cache& twin = *caches[1 - side];
      caches[side]->pair_with(twin,
                              fabrics_.emplace_back(plan.keys, slices, links_[side], links_[1 - side], twin, books));
    }
    for (std::uint32_t cluster = 0; cluster < entries_.size(); ++cluster) {
      Cache* cache = caches[group_of(config, plan.scope, cluster)].get();
      entries_[cluster] = cache;
      if (level == 0) first_caches_.push_back(cache);
    }
  }
  if (config.crossbar.merge_entries == 0) return;
  const Ticks hit_latency = ticks(plans.empty() ? config.l2.latency : plans.front().keys.latency);
  for (MemoryLevel*& entry : entries_) {
    entry =
        mergers_.emplace_back(std::make_unique<ReadMerger>(config.crossbar, slices, *entry, hit_latency, arena)).get();
  }
}

void Slice::restart() {
  dram_.restart();
  for (Fabric& fabric : fabrics_) fabric.restart();
  for (const auto& level : caches_) {
    for (const auto& cache : level) cache->restart();
  }
}

}  // namespace warpline
