#include "sim/model/layout.h"

#include <algorithm>

#include "sim/config/floor_plan.h"
#include "sim/model/mailbox.h"
#include "sim/model/sectors.h"

namespace warpline {
namespace {

constexpr std::uint32_t kFewestUnitsOfSets = 8;  // in a slice; fewer would fill unevenly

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

// The other functions say exactly where a line goes, which leaves no room for a choice of slice.
bool is_scattered(Indexing indexing) { return indexing == Indexing::Rotate || indexing == Indexing::Hash; }

bool can_slice(const CachePlan& plan, Bytes unit, std::uint32_t slices) {
  const L2Config& keys = plan.keys;
  return is_scattered(keys.set_index) && is_scattered(keys.bank_index) && keys.banks % (plan.instances * slices) == 0 &&
         plan.sets() % slices == 0 && plan.sets() / slices >= kFewestUnitsOfSets * (unit / keys.line_size) &&
         (!plan.is_partitioned() || unit * slices <= keys.partition_interleave) &&
         (keys.page_size == 0 || unit * slices <= keys.page_size);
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

Slicing::Slicing(const Config& config) {
  const L2Config& l2 = config.l2;
  const Bytes unit = std::max({l2.line_size, l2.bank_interleave, l2.atomic_interleave, config.dram.interleave});
  const std::vector<CachePlan> plans = cache_plans(config);
  const auto divides_by = [&](std::uint32_t slices) {
    return config.dram.channels % slices == 0 &&
           std::ranges::all_of(plans, [&](const CachePlan& plan) { return can_slice(plan, unit, slices); });
  };
  unit_shift_ = log2_of(unit / l2.line_size);
  while (count() < kMost && divides_by(2U << bits_)) ++bits_;
  last_ = count() - 1;
  without_slice_ = {unit_shift_, bits_};
}

double near_dram_latency(const Config& config) {
  return config.dram.latency - (config.l2.partitions > 1 && config.l2.on() ? config.l2.far_latency / 2 : 0);
}

std::uint32_t window_length(const Config& config) {
  double shortest = std::min(config.sm.block_latency, near_dram_latency(config) - config.dram.latency_spread);
  for (const CachePlan& plan : cache_plans(config)) shortest = std::min(shortest, plan.keys.latency);
  return static_cast<std::uint32_t>(std::clamp<double>(shortest, 1, Window::kLongest));
}

}  // namespace warpline
