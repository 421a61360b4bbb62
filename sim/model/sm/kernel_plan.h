#pragma once

#include <vector>

#include "sim/model/result.h"
#include "sim/model/sm/scheduler.h"

namespace warpline {

// What the engine needs of a Site, small enough to stay in the host's cache.
struct Operation {
  Kind kind;
  Space space;
  CacheLevel level;
  Priority priority;
  std::uint16_t width;
  std::uint16_t l2_fetch;
  Kind at_banks;
  bool swaps;  // it compares and swaps, so that each pass is made twice
};

// What all SMs need of the kernel that runs.
struct KernelPlan {
  KernelPlan(const Kernel& kernel, const Config& config, const Occupancy& occupancy, bool is_observed);

  const Kernel& kernel;
  const Config& config;
  const SmConfig& keys;
  std::vector<Operation> operations;
  std::uint32_t warps_per_block;
  std::uint32_t warps_per_sm;
  bool is_observed;
  bool is_async = false;  // it needs AsyncUnits
  bool has_cluster_barrier = false;
  Ticks instruction_time;
  std::vector<Pace> paces;                 // that of records with no mix, and then those of each site's mixes
  std::vector<std::uint32_t> first_paces;  // for each site and one more

  const Pace& pace_of(const Record& record) const {
    if (record.mix == 0) return paces[0];
    const std::uint32_t index = first_paces[record.site] + record.mix - 1;
    return paces[index < first_paces[record.site + 1] ? index : 0];
  }
};

}  // namespace warpline
