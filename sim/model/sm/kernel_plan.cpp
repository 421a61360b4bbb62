#include "sim/model/sm/kernel_plan.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/model/shared_banks.h"

namespace warpline {

KernelPlan::KernelPlan(const Kernel& its_kernel, const Config& its_config, const Occupancy& occupancy, bool observed)
    : kernel(its_kernel),
      config(its_config),
      keys(config.sm),
      warps_per_block(kernel.launch().warps_per_block()),
      warps_per_sm(occupancy.warps_per_sm),
      is_observed(observed),
      instruction_time(ticks(keys.instruction_latency)),
      paces{Pace(keys)},
      first_paces{1} {
  for (const Site& site : kernel.sites()) {
    for (const InstructionMix& mix : site.mixes) paces.emplace_back(mix, config);
    first_paces.push_back(paces.size());
    operations.push_back({site.kind, site.space, site.level, site.priority, std::max<std::uint16_t>(site.width, 1),
                          site.l2_fetch, kind_at_banks(site, config.shared.counts_lanes),
                          site.opcode.starts_with("ATOMS.CAS")});
    is_async |= uses_copy_engine(site.kind) || site.kind >= Kind::ObjectInit;
    has_cluster_barrier |= site.kind == Kind::ClusterArrive || site.kind == Kind::ClusterWait;
    if (!has_box(site.kind)) continue;
    const std::string fault = site.tensor ? site.tensor->fault() : "it has no tensor";
    if (!fault.empty()) fail("the {} at {} cannot be: {}", name_of(site.kind), location_of(site), fault);
  }
}

}  // namespace warpline
