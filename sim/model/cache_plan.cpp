#include "sim/model/cache_plan.h"

#include "sim/config/floor_plan.h"

namespace warpline {
namespace {

CachePlan level_plan(const Config& config, std::size_t index) {
  const LevelConfig& level = config.levels[index];
  CachePlan plan{.level = static_cast<std::int32_t>(index),
                 .scope = level.scope,
                 .instances = groups_in(config, level.scope),
                 .is_before_l2 = level.position == LevelPosition::BeforeL2,
                 .passes_writes = level.write_policy == L2WritePolicy::Through,
                 .miss_latency = level.miss_latency};
  L2Config& keys = plan.keys;
  static_cast<CacheConfig&>(keys) = level;
  keys.size *= plan.instances;
  keys.banks = level.banks * plan.instances;
  keys.line_size = keys.bank_interleave = keys.atomic_interleave = config.l2.line_size;
  keys.page_size = config.l2.page_size;
  keys.atomic_interval = config.l2.atomic_interval;
  keys.atomic_latency = config.l2.atomic_latency;
  keys.request_interval = level.request_interval;
  keys.bytes_per_cycle = keys.write_bytes_per_cycle = level.bytes_per_cycle;
  keys.fetch_size = level.fetch_size;
  return plan;
}

}  // namespace

CachePlan l2_plan(const Config& config) { return {config.l2, -1, l2_scope(config), l2_count(config)}; }

std::vector<CachePlan> cache_plans(const Config& config) {
  std::vector<CachePlan> plans;
  for (const LevelPosition position : {LevelPosition::BeforeL2, LevelPosition::AfterL2}) {
    if (position == LevelPosition::AfterL2 && config.l2.on()) plans.push_back(l2_plan(config));
    for (std::size_t index = 0; index < config.levels.size(); ++index) {
      const LevelConfig& level = config.levels[index];
      if (level.position != position || !level.on()) continue;
      if (!plans.empty()) plans.back().sends_victims = level.takes_victims;
      plans.push_back(level_plan(config, index));
    }
  }
  return plans;
}

double near_dram_latency(const Config& config) {
  return config.dram.latency - (config.l2.partitions > 1 && config.l2.on() ? config.l2.far_latency / 2 : 0);
}

}  // namespace warpline
