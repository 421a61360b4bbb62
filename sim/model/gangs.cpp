#include "sim/model/gangs.h"

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/config/floor_plan.h"
#include "sim/model/occupancy.h"

namespace warpline {
namespace {

// SMs are built in pairs, so a group has an even number of them.
std::vector<std::vector<std::uint32_t>> sms_by_group(const Config& config, std::uint32_t groups, LooseSms loose) {
  std::vector<std::vector<std::uint32_t>> members(groups);
  for (std::uint32_t sm = 0; sm < config.sm.count; ++sm) {
    if (!loose.has(sm)) members[cluster_of(config, sm / 2 * 2) % groups].push_back(sm);
  }
  std::rotate(members.begin(), members.begin() + cluster_of(config, loose.first) % groups, members.end());
  return members;
}

// The groups take turns, so that a small grid is spread over them all.
std::vector<std::uint32_t> form_gangs(const Config& config, std::uint32_t groups, std::uint32_t size,
                                      std::uint32_t blocks_per_sm) {
  const LooseSms loose = groups > 1 ? loose_sms(config) : LooseSms{};
  const auto members = sms_by_group(config, groups, loose);
  std::vector<std::uint32_t> sms;
  for (std::uint32_t layer = 0; layer < blocks_per_sm && size <= config.sm.cluster_unit; ++layer) {
    for (std::uint32_t sm = 0; sm < loose.count / size * size; ++sm) sms.push_back(loose.first + sm);
  }
  for (std::size_t first = 0; first < std::size_t{config.sm.count} * blocks_per_sm; first += size) {
    for (const std::vector<std::uint32_t>& group : members) {
      if (first + size > group.size() * blocks_per_sm) continue;
      for (std::size_t place = first; place < first + size; ++place) sms.push_back(group[place % group.size()]);
    }
  }
  return sms;
}

}  // namespace

std::vector<std::uint32_t> gang_sms(const Launch& launch, const Config& config, std::uint32_t blocks_per_sm) {
  const Dim3 grid = launch.grid, shape = launch.cluster;
  const std::uint64_t size = shape.count();
  const bool is_sound = size - 1 < kLargestCluster && grid.x % shape.x + grid.y % shape.y + grid.z % shape.z == 0;
  if (!is_sound) {
    fail("kernel {}: a cluster has 1 to {} blocks and divides its grid, but this one is {}x{}x{}",
         shorten(launch.name, 60), kLargestCluster, shape.x, shape.y, shape.z);
  }
  std::vector<std::uint32_t> sms = form_gangs(config, cluster_count(config), size, blocks_per_sm);
  // A GPU whose groups are too small can still be studied, as if it were one group.
  if (sms.empty()) sms = form_gangs(config, 1, size, blocks_per_sm);
  if (sms.empty()) {
    fail("kernel {} cannot run on {}: its clusters have {} blocks, and the GPU holds only {}; raise sm.count",
         shorten(launch.name, 60), config.name, size, config.sm.count * blocks_per_sm);
  }
  return sms;
}

std::uint64_t resident_blocks(const Launch& launch, const Config& config) {
  const std::uint32_t blocks_per_sm = occupancy_of(launch, config).blocks_per_sm;
  return launch.cluster.count() == 1 ? std::uint64_t{config.sm.count} * blocks_per_sm
                                     : gang_sms(launch, config, blocks_per_sm).size();
}

}  // namespace warpline
