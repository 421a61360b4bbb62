#include "sim/model/slicing.h"

#include <algorithm>

#include "sim/model/cache_plan.h"
#include "sim/model/sectors.h"

namespace warpline {
namespace {

constexpr std::uint32_t kFewestUnitsOfSets = 8;  // in a slice; fewer would fill unevenly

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

}  // namespace warpline
