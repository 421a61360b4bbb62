#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/simulator.h"

namespace warpline {

// Why a read missed. Each sector counts in the first class that fits, and docs/analyses.md defines them.
enum class MissClass : std::uint8_t { Bypassed, Invalidated, Sector, FirstTouch, Elsewhere, Capacity, Conflict };
constexpr std::size_t kMissClasses = 7;

std::string_view name_of(MissClass miss_class);  // "first_touch"

struct MissCounts {
  std::array<std::uint64_t, kMissClasses> sectors{};

  std::uint64_t& operator[](MissClass miss_class) { return sectors[static_cast<std::size_t>(miss_class)]; }
  std::uint64_t operator[](MissClass miss_class) const { return sectors[static_cast<std::size_t>(miss_class)]; }
  MissCounts& operator+=(const MissCounts& more);
  std::uint64_t total() const;
};

struct CurvePoint {
  Bytes size = 0;             // one SM's L1 without shared memory, or all of L2
  std::uint64_t misses = 0;   // sectors
  std::uint64_t fetched = 0;  // sectors that L1 reads over the crossbar, or L2 from DRAM
};

// What fully associative LRU caches of every size would do with the accesses of this run, in the order that they had.
struct MissCurve {
  std::uint64_t reads = 0;         // sectors
  std::vector<CurvePoint> points;  // eight for each doubling, and the simulated size; none if the cache is off
  CurvePoint simulated;            // what the simulated cache did: its distance from the curve is the curve's error
  std::optional<Bytes> knee;       // where nearly all that size can save is saved; empty if it can save nothing

  // The point of the largest size up to `size`.
  const CurvePoint& at(Bytes size) const;
};

struct LevelAnalysis {
  std::string name;  // "l1", "l2" or that of an added level
  MissCounts misses;
  std::map<std::uint32_t, MissCounts> misses_by_site;  // by SiteResult::index
  MissCurve curve;

  MissCounts misses_of(std::uint32_t site) const;
};

// In bytes of whole sectors.
struct ArrayFootprint {
  std::string name;
  Space space = Space::Global;
  Address base = 0;
  Bytes size = 0;  // 0 for local memory
  Bytes working_set = 0;
  Bytes written = 0;
  Bytes in_l2 = 0;          // when the kernel ends
  Bytes in_l2_twice = 0;    // of those, bytes that both partitions hold
  std::uint64_t count = 1;  // the last row may sum many arrays that the kernel does not touch

  Address last() const { return base + std::min(size - 1, ~base); }
};

struct KernelAnalysis {
  std::vector<LevelAnalysis> levels;   // L1, L2, then the added levels from the SMs on
  std::vector<ArrayFootprint> arrays;  // those that the kernel touches or L2 holds, largest working set first
};

struct AnalysisChoice {
  bool miss_classes = false;
  bool working_sets = false;
  bool miss_curves = false;

  bool any() const { return miss_classes || working_sets || miss_curves; }
};

class L1Shadow;
class L2Shadow;
class WorkingSets;

// Watches one call of simulate(), and must outlive it. It changes during that call, so it cannot be const.
class Analyzer {
 public:
  // Adds itself to `options`.
  Analyzer(const Config& config, AnalysisChoice choice, RunOptions& options);
  Analyzer(const Analyzer&) = delete;
  Analyzer& operator=(const Analyzer&) = delete;
  ~Analyzer();

  const AnalysisChoice& choice() const { return choice_; }

  // In the order of RunResult::kernels.
  const std::vector<KernelAnalysis>& kernels() const { return kernels_; }

 private:
  AnalysisChoice choice_;
  std::unique_ptr<L1Shadow> l1_;
  std::vector<std::unique_ptr<L2Shadow>> shared_levels_;
  std::unique_ptr<WorkingSets> working_sets_;
  std::vector<KernelAnalysis> kernels_;
};

}  // namespace warpline
