#include "sim/model/slice/slice.h"

#include "sim/config/floor_plan.h"

namespace warpline {

Slice::Slice(const Config& config, std::span<const CachePlan> plans, std::span<const CacheMap> maps,
             std::uint32_t number, Books& books, Arena& arena)
    : dram_(config, number, books),
      fabric_(config.l2, Slicing(config).count()),
      caches_(plans.size()),
      entrances_(cluster_count(config)) {
  Route route(entrances_.size(), &dram_);
  for (std::size_t level = plans.size(); level-- > 0;) {
    const CachePlan& plan = plans[level];
    std::vector<std::unique_ptr<Cache>>& caches = caches_[level];
    for (std::uint32_t instance = 0; instance < plan.instances; ++instance) {
      const std::uint64_t seed =
          config.gpu.seed + (((std::uint64_t{level} + 1) << 16U | instance << 4U | number) << 32U);
      caches.push_back(
          std::make_unique<Cache>(Cache::Setting{plan, maps[level], number, instance, seed, books, arena}, route));
    }
    for (std::uint32_t side = 0; plan.is_partitioned() && side < 2; ++side)
      caches[side]->pair_with(*caches[1 - side], fabric_);
    for (std::uint32_t cluster = 0; cluster < route.size(); ++cluster)
      route[cluster] = entrances_[cluster].cache = caches[group_of(config, plan.scope, cluster)].get();
  }
  const Ticks hit_latency = ticks(plans.empty() ? config.l2.latency : plans.front().keys.latency);
  const std::uint32_t instances = plans.empty() ? 1 : plans.front().instances;
  while (config.crossbar.merge_entries > 0 && mergers_.size() < instances)
    mergers_.emplace_back(config.crossbar, cluster_count(config), Slicing(config).count() * instances, hit_latency,
                          arena);
  for (std::uint32_t cluster = 0; cluster < route.size(); ++cluster) {
    entrances_[cluster].first_level = route[cluster];
    if (!mergers_.empty())
      entrances_[cluster].merger = &mergers_[plans.empty() ? 0 : group_of(config, plans.front().scope, cluster)];
  }
}

void Slice::restart() {
  dram_.restart();
  fabric_.restart();
  for (const auto& level : caches_) {
    for (const auto& cache : level) cache->restart();
  }
}

}  // namespace warpline
