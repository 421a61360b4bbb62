#pragma once

#include <optional>
#include <span>

#include "sim/analysis/shadow_level.h"
#include "sim/model/cache_map.h"

namespace warpline {

// These two repeat each lookup of the simulated caches in ideal ones, by the rules of their level.

class L1Shadow : public Observer {
 public:
  explicit L1Shadow(Config config) : config_(std::move(config)) {}

  void kernel_started(const Kernel& kernel, const Occupancy& occupancy, double cycle) override;
  void l1_lookup(const LookupEvent& event) override;
  void l1_invalidated(std::uint32_t sm) override;

  LevelAnalysis finish(const KernelResult& result);

 private:
  void write(const LookupEvent& event);

  Config config_;
  std::span<const Site> sites_;
  std::array<std::uint64_t, 2> lines_{};  // of L1, and of the separate read-only cache
  std::uint64_t fetches_ = 0;
  std::optional<ShadowLevel> level_;
};

// Of L2, or of an added level.
class L2Shadow : public Observer {
 public:
  L2Shadow(const Config& config, const CachePlan& plan);

  void kernel_started(const Kernel& kernel, const Occupancy& occupancy, double cycle) override;
  void l2_emptied() override { level_ = empty_level(); }
  void l2_filled(Address base, Bytes size) override;
  void l2_lookup(const LookupEvent& event) override;
  void level_lookup(std::uint32_t level, const LookupEvent& event) override;

  LevelAnalysis finish(const KernelResult& result);

 private:
  ShadowLevel empty_level() const;
  void look_up(const LookupEvent& event);
  void read(const LookupEvent& event);
  void write(std::uint32_t partition, Address line, SectorMask sectors, bool makes_copy_stale);

  // Brings in what a miss on `wanted` would, and returns for each sector the sizes at which it is fetched.
  Lacks fetch(std::uint32_t partition, const LookupEvent& event, StackedLine& stacked);

  CachePlan plan_;
  std::string name_;
  bool is_last_;  // before DRAM
  CacheMap map_;
  std::uint64_t lines_;    // of one instance
  std::uint64_t largest_;  // the same, at the end of the curve
  std::span<const Site> sites_;
  ShadowLevel level_;
};

}  // namespace warpline
