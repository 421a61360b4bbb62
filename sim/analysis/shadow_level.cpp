#include "sim/analysis/shadow_level.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace warpline {
namespace {

constexpr std::uint64_t kStepsInDoubling = 8;

// The knee is the first size whose traffic is within these shares of the least traffic and of all reads.
constexpr double kKneeShareOfLeast = 0.05;
constexpr double kKneeShareOfReads = 0.001;

std::optional<Bytes> knee_of(const MissCurve& curve) {
  const double enough = static_cast<double>(curve.points.back().fetched) * (1 + kKneeShareOfLeast) +
                        static_cast<double>(curve.reads) * kKneeShareOfReads;
  const auto knee = std::ranges::find_if(
      curve.points, [&](const CurvePoint& point) { return static_cast<double>(point.fetched) <= enough; });
  return knee == curve.points.begin() ? std::nullopt : std::optional(knee->size);
}

}  // namespace

ShadowLevel::ShadowLevel(std::size_t caches, std::uint64_t largest, std::initializer_list<std::uint64_t> simulated) {
  std::set<std::uint64_t> sizes = simulated;
  sizes.erase(0);
  for (std::uint64_t size = kStepsInDoubling; size <= largest; size += std::bit_floor(size) / kStepsInDoubling) {
    sizes.insert(size);
  }
  sizes_.assign(sizes.begin(), sizes.end());
  for (std::size_t cache = 0; cache < caches; ++cache) caches_.push_back({ReuseStack(sizes_)});
}

void ShadowLevel::classify(std::size_t cache, const LookupEvent& read, const Lacks& lacks, std::uint64_t lines) {
  if (read.missing == 0 || read.prefetch) return;
  MissCounts& counts = misses_by_site_[read.site];
  SectorMask left = read.missing;
  const auto take = [&](MissClass miss_class, unsigned sectors) {
    counts[miss_class] += count_sectors(left & sectors);
    left &= ~sectors;
  };
  if (!read.allocates) return take(MissClass::Bypassed, left);
  take(MissClass::Invalidated, caches_[cache].invalidated.among(read.line, left));
  if (read.line_present) return take(MissClass::Sector, left);
  take(MissClass::FirstTouch, ~ever_held_.among(read.line, left));
  take(MissClass::Elsewhere, ~caches_[cache].ever_held.among(read.line, left));
  for_each_lane(left, [&](unsigned sector) {
    const bool ideal_cache_misses = lacks[sector] > 0 && sizes_[lacks[sector] - 1] >= lines;
    ++counts[ideal_cache_misses ? MissClass::Capacity : MissClass::Conflict];
  });
}

void ShadowLevel::fill(std::size_t cache, Address line, StackedLine& stacked, SectorMask sectors) {
  bool may_be_new = false;
  for_each_lane(sectors,
                [&](unsigned sector) { may_be_new |= std::exchange(stacked.lacks[sector], 0) == sizes_.size(); });
  if (!may_be_new) return;
  ever_held_.add(line, sectors);
  caches_[cache].ever_held.add(line, sectors);
  caches_[cache].invalidated.remove(line, sectors);
}

void ShadowLevel::invalidate(std::size_t cache, Address line, SectorMask sectors) {
  Cache& shadow = caches_[cache];
  shadow.stack.invalidate(line, sectors);
  shadow.invalidated.add(line, shadow.ever_held.among(line, sectors));
}

LevelAnalysis ShadowLevel::finish(Bytes line_bytes, Bytes simulated_size, std::uint64_t simulated_fetches) {
  LevelAnalysis level = {.misses_by_site = std::exchange(misses_by_site_, {})};
  for (const auto& site : level.misses_by_site) level.misses += site.second;
  const auto reads = std::exchange(reads_by_lack_, {});
  const auto fetches = std::exchange(fetches_by_lack_, {});
  MissCurve& curve = level.curve;
  curve.reads = std::accumulate(reads.begin(), reads.end(), std::uint64_t{0});
  curve.simulated = {simulated_size, level.misses.total(), simulated_fetches};
  if (simulated_size == 0 || curve.reads == 0) return level;

  CurvePoint point = {0, curve.reads, std::accumulate(fetches.begin(), fetches.end(), std::uint64_t{0})};
  for (std::size_t step = 0; step < sizes_.size(); ++step) {
    point = {sizes_[step] * line_bytes, point.misses - reads[step], point.fetched - fetches[step]};
    curve.points.push_back(point);
  }
  curve.knee = knee_of(curve);
  return level;
}

}  // namespace warpline
