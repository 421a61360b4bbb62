#pragma once

#include <algorithm>

#include "sim/config/config.h"

// Which SMs belong together.
namespace warpline {

inline std::uint32_t cluster_count(const Config& config) { return std::max(config.sm.clusters, config.l2.partitions); }

inline std::uint32_t cluster_of(const Config& config, std::uint32_t sm) {
  return sm * cluster_count(config) / config.sm.count;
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
