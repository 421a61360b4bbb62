#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "sim/config/config.h"

// Which SMs belong together.
namespace warpline {

inline std::uint32_t cluster_count(const Config& config) { return std::max(config.sm.clusters, config.l2.partitions); }

// The clusters that have one unit more than the others come first.
inline std::uint32_t cluster_of(const Config& config, std::uint32_t sm) {
  const std::uint32_t clusters = cluster_count(config);
  const bool has_units = config.sm.count >= clusters * config.sm.cluster_unit;
  const std::uint32_t unit = has_units ? config.sm.cluster_unit : 1;
  const std::uint32_t units = divide_rounding_up(config.sm.count, unit);
  const std::uint32_t smaller = units / clusters, larger_clusters = units % clusters;
  const std::uint32_t in_larger = larger_clusters * (smaller + 1);
  return sm / unit < in_larger ? sm / unit / (smaller + 1) : larger_clusters + (sm / unit - in_larger) / smaller;
}

// SMs that the dispatcher does not count as part of their cluster.
struct LooseSms {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  bool has(std::uint32_t sm) const { return sm - first < count; }
};

// They begin the first cluster that is no larger than the last, and are at most half of it.
inline LooseSms loose_sms(const Config& config) {
  if (config.sm.loose == 0) return {};
  std::vector<std::uint32_t> sizes(cluster_count(config));
  for (std::uint32_t sm = 0; sm < config.sm.count; ++sm) ++sizes[cluster_of(config, sm)];
  if (sizes.back() == 0) return {};  // there are fewer SMs than clusters
  return {std::accumulate(sizes.begin(), std::ranges::find(sizes, sizes.back()), 0U),
          std::min(config.sm.loose, sizes.back() / 2)};
}

inline std::uint32_t groups_in(const Config& config, Scope scope) {
  return scope == Scope::Cluster ? cluster_count(config) : scope == Scope::Partition ? config.l2.partitions : 1;
}

inline std::uint32_t group_of(const Config& config, Scope scope, std::uint32_t cluster) {
  if (scope == Scope::Partition) return (config.l2.cluster_sides >> (cluster % 8)) % config.l2.partitions;
  return scope == Scope::Cluster ? cluster : 0;
}

// L2's partitions, or its separate caches.
inline Scope l2_scope(const Config& config) { return config.l2.partitions > 1 ? Scope::Partition : config.l2.scope; }
inline std::uint32_t l2_count(const Config& config) { return groups_in(config, l2_scope(config)); }

}  // namespace warpline
