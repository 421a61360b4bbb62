#pragma once

#include <vector>

#include "sim/config/config.h"

namespace warpline {

// A cache beyond the SMs, whether L2 or an added level, in the terms of L2's keys.
struct CachePlan {
  L2Config keys;            // the size and the banks are those of all its instances together
  std::int32_t level = -1;  // into Config::levels; -1 is L2
  Scope scope = Scope::Gpu;
  std::uint32_t instances = 1;
  bool is_before_l2 = false;
  bool passes_writes = false;  // and keeps a clean copy
  bool sends_victims = false;
  double miss_latency = 0;

  bool is_partitioned() const { return keys.partitions > 1; }
  // Its instances know nothing of each other, so they hold nothing between kernels and do no atomics.
  bool is_private() const { return instances > 1 && !is_partitioned(); }
  std::uint32_t sets() const {
    return keys.on() ? static_cast<std::uint32_t>(keys.size / instances / keys.line_size / keys.ways) : 1;
  }
};

CachePlan l2_plan(const Config& config);

// The caches that are on, from the SMs on.
std::vector<CachePlan> cache_plans(const Config& config);

// From issue to use, for a line whose home is in the SM's own partition.
double near_dram_latency(const Config& config);

}  // namespace warpline
