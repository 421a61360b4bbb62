#include "tools/runtime/launch_shape.h"

#include <algorithm>
#include <span>

#include "sim/machine/architectures.h"
#include "sim/model/occupancy.h"
#include "sim/trace/demangle.h"
#include "tools/runtime/device.h"

namespace warpline::runtime {

// The other attributes only change when a kernel starts.
LaunchShape shape_from(Runtime& runtime, const LaunchConfig& config) {
  LaunchShape shape{config.grid, config.block, config.dynamic_shared, config.stream};
  for (const auto& [id, values] : std::span(config.attributes, config.attribute_count)) {
    if (id == LaunchAttribute::AccessPolicyWindow) runtime.journal.report_note(kWindowNote);
    if (id == LaunchAttribute::Cooperative) shape.is_cooperative = values[0] != 0;
    if (id == LaunchAttribute::ClusterShape) shape.cluster = Dim3{values[0], values[1], values[2]};
    if (id == LaunchAttribute::Carveout && values[0] <= 100) shape.carveout_percent = values[0];
  }
  return shape;
}

Bytes static_shared_of(const Function& function) {
  const Bytes reserved = machine::leading_reserved_shared(function.unit->module->architecture());
  return function.facts->shared - std::min(function.facts->shared, reserved);
}

Bytes most_dynamic_shared_of(const Function& function) {
  return function.most_dynamic_shared.value_or(kUsualSharedLimit -
                                               std::min(kUsualSharedLimit, static_shared_of(function)));
}

Launch launch_of(const Function& function, const LaunchShape& shape) {
  return {.name = demangle(function.mangled_name),
          .mangled_name = function.mangled_name,
          .grid = shape.grid,
          .block = shape.block,
          .registers = function.facts->registers,
          .static_shared = static_shared_of(function),
          .dynamic_shared = shape.dynamic_shared,
          .carveout_percent = shape.carveout_percent ? shape.carveout_percent : function.carveout_percent};
}

std::uint32_t blocks_per_sm(const Runtime& runtime, Launch launch) {
  launch.carveout_percent = launch.carveout_percent.value_or(100);
  try {
    return occupancy_of(launch, runtime.settings.config).blocks_per_sm;
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace warpline::runtime
