#include "sim/analysis/shadows.h"

#include <algorithm>
#include <utility>

namespace warpline {
namespace {

// A curve ends at these sizes, or at kCurveReach times the simulated one. That bounds the shadows' memory.
constexpr Bytes kL1CurveEnd = 2 * kMiB;
constexpr Bytes kL2CurveEnd = 512 * kMiB;
constexpr Bytes kCurveReach = 4;

}  // namespace

void L1Shadow::kernel_started(const Kernel& kernel, const Occupancy& occupancy, double /*cycle*/) {
  const Bytes line_size = config_.l1.line_size;
  sites_ = kernel.sites();
  lines_ = {occupancy.l1_size / line_size, config_.readonly.size / line_size};
  fetches_ = 0;
  level_ = ShadowLevel(config_.sm.count * (lines_[1] > 0 ? 2 : 1),
                       std::max(kL1CurveEnd, kCurveReach * occupancy.l1_size) / line_size, {lines_[0], lines_[1]});
}

void L1Shadow::l1_lookup(const LookupEvent& event) {
  if (event.write) return write(event);
  const std::size_t cache = event.cache + (event.secondary ? config_.sm.count : 0);
  StackedLine* stacked = event.allocates ? &level_->use(cache, event.line) : nullptr;
  level_->classify(cache, event, stacked != nullptr ? stacked->lacks : Lacks{}, lines_[event.secondary ? 1 : 0]);
  fetches_ += count_sectors(event.missing);
  for_each_lane(event.wanted, [&](unsigned sector) {
    // What passes L1 by, or goes to the read-only cache, fares the same with any L1.
    const Lack fixed = ((event.missing >> sector) & 1U) != 0 ? level_->lacking_everywhere() : 0;
    const Lack lack = stacked == nullptr || event.secondary ? fixed : stacked->lacks[sector];
    if (!event.prefetch) level_->count_read(lack);
    level_->count_fetch(lack);
  });
  if (stacked != nullptr) level_->fill(cache, event.line, *stacked, event.wanted);
}

void L1Shadow::write(const LookupEvent& event) {
  const L1Config& l1 = config_.l1;
  const unsigned fill_shift = log2_of(std::min(l1.sector_size, l1.line_size) / kSectorBytes);
  if (is_atomic(sites_[event.site].kind)) {
    return level_->invalidate(event.cache, event.line, widen(event.wanted, fill_shift));
  }
  if (event.drops) level_->invalidate(event.cache, event.line, sectors_of_line(l1.line_size));
  if (event.allocates || (event.line_present && !event.drops))
    level_->fill(event.cache, event.line, level_->use(event.cache, event.line), ~widen(~event.wanted, fill_shift));
}

void L1Shadow::l1_invalidated(std::uint32_t sm) {
  for (const Address line : level_->take_used_lines(sm)) {
    if (line < kLocalBase) level_->invalidate(sm, line, sectors_of_line(config_.l1.line_size));
  }
}

LevelAnalysis L1Shadow::finish(const KernelResult& result) {
  LevelAnalysis analysis = level_->finish(config_.l1.line_size, result.occupancy.l1_size, fetches_);
  analysis.name = "l1";
  return analysis;
}

L2Shadow::L2Shadow(const Config& config, const CachePlan& plan)
    : plan_(plan),
      name_(plan.level < 0 ? "l2" : config.levels[plan.level].name),
      is_last_(cache_plans(config).empty() || cache_plans(config).back().level == plan.level),
      map_(plan, Slicing(config)),
      lines_(std::uint64_t{plan.sets()} * plan.keys.ways),
      largest_(std::max(kL2CurveEnd / plan.keys.line_size / plan.instances, kCurveReach * lines_)),
      level_(empty_level()) {}

ShadowLevel L2Shadow::empty_level() const { return ShadowLevel(plan_.instances, largest_, {lines_}); }

void L2Shadow::kernel_started(const Kernel& kernel, const Occupancy& /*occupancy*/, double /*cycle*/) {
  sites_ = kernel.sites();
  if (plan_.is_private()) level_ = empty_level();
}

void L2Shadow::l2_filled(Address base, Bytes size) {
  if (size == 0 || !plan_.keys.on() || plan_.is_private()) return;
  const std::uint64_t last = (base + std::min(size - 1, ~base)) / plan_.keys.line_size;
  // Of a longer range only the end remains.
  const std::uint64_t count = std::min(last - base / plan_.keys.line_size + 1, largest_ * plan_.keys.partitions);
  for (std::uint64_t line = last + 1 - count; line <= last; ++line) {
    write(map_.home(line), line * plan_.keys.line_size, sectors_of_line(plan_.keys.line_size), true);
  }
}

void L2Shadow::l2_lookup(const LookupEvent& event) {
  if (plan_.level < 0) look_up(event);
}

void L2Shadow::level_lookup(std::uint32_t level, const LookupEvent& event) {
  if (std::cmp_equal(level, plan_.level)) look_up(event);
}

void L2Shadow::look_up(const LookupEvent& event) {
  if (!event.write) {
    // Whether a read goes on to the other partition depends on the size, so read() follows it there itself.
    if (!event.secondary) read(event);
    return;
  }
  if (!event.allocates) {
    if (event.line_present) level_.invalidate(event.cache, event.line, event.wanted);
    return;
  }
  if (is_atomic(sites_[event.site].kind)) {
    for (const Lack lack : fetch(event.cache, event, level_.use(event.cache, event.line))) level_.count_fetch(lack);
  }
  const bool at_home = event.cache == map_.home(event.line / plan_.keys.line_size, event.cache);
  write(event.cache, event.line, event.wanted, at_home && !event.secondary);
}

void L2Shadow::write(std::uint32_t partition, Address line, SectorMask sectors, bool makes_copy_stale) {
  level_.fill(partition, line, level_.use(partition, line), sectors);
  if (makes_copy_stale && plan_.keys.partitions > 1) level_.invalidate(1 - partition, line, sectors);
}

void L2Shadow::read(const LookupEvent& event) {
  if (!event.allocates) {
    // What is not admitted fares the same with any size.
    level_.classify(event.cache, event, {}, lines_);
    for_each_lane(event.wanted, [&](unsigned /*sector*/) {
      if (!event.prefetch) level_.count_read(level_.lacking_everywhere());
      level_.count_fetch(level_.lacking_everywhere());
    });
    return;
  }
  StackedLine& near = level_.use(event.cache, event.line);
  level_.classify(event.cache, event, near.lacks, lines_);
  for_each_lane(event.prefetch ? 0 : event.wanted, [&](unsigned sector) {
    const bool missed_together = event.joined && ((near.unasked >> sector) & 1U) != 0;
    level_.count_read(std::max(near.lacks[sector], missed_together ? near.unasked_lack : Lack{0}));
  });
  Lacks from_dram = fetch(event.cache, event, near);
  if (const std::uint32_t home = map_.home(event.line / plan_.keys.line_size, event.cache); home != event.cache) {
    const Lacks at_home = fetch(home, event, level_.use(home, event.line));
    std::ranges::transform(from_dram, at_home, from_dram.begin(), std::ranges::min);
  }
  for (const Lack lack : from_dram) {
    if (lack != 0) level_.count_fetch(lack);
  }
}

Lacks L2Shadow::fetch(std::uint32_t partition, const LookupEvent& event, StackedLine& stacked) {
  const Bytes unit = std::min(std::max<Bytes>(plan_.keys.fetch_size, plan_.level < 0 ? sites_[event.site].l2_fetch : 0),
                              plan_.keys.line_size);
  Lacks fetched{};
  SectorMask held = event.wanted;
  stacked.unasked &= ~event.wanted;
  for_each_lane(event.wanted, [&](unsigned asked) {
    const Lack miss = stacked.lacks[asked];
    if (miss == 0) return;
    for_each_lane(widen(1U << asked, log2_of(unit / kSectorBytes)), [&](unsigned sector) {
      fetched[sector] = std::max(fetched[sector], std::min(miss, stacked.lacks[sector]));
      if (stacked.lacks[sector] <= miss) held |= 1U << sector;
    });
    stacked.unasked_lack = miss;
  });
  stacked.unasked |= held & ~event.wanted;
  level_.fill(partition, event.line, stacked, held);
  return fetched;
}

LevelAnalysis L2Shadow::finish(const KernelResult& result) {
  const Counters& total = result.total;
  const LevelCounters own = plan_.level >= 0
                                ? total.levels[plan_.level]
                                : LevelCounters{.read_sectors = total.l2_read_sectors - total.fabric_read_hits,
                                                .read_hits = total.l2_read_hits,
                                                .overfetch_sectors = total.l2_overfetch_sectors};
  const std::uint64_t fetches = is_last_ ? total.dram_read_sectors - total.dram_fill_sectors
                                         : own.read_sectors + own.overfetch_sectors - own.read_hits;
  // A size is that of all of L2, as in l2.size, but of one cache of an added level.
  const Bytes line_bytes = plan_.keys.line_size * (plan_.level < 0 ? plan_.instances : 1);
  LevelAnalysis analysis = level_.finish(line_bytes, plan_.keys.on() ? lines_ * line_bytes : 0, fetches);
  analysis.name = name_;
  return analysis;
}

}  // namespace warpline
