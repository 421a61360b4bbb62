#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/model/cache_map.h"
#include "sim/model/slice/memory_level.h"
#include "sim/model/slice/partial_queue.h"
#include "sim/model/tag_array.h"
#include "sim/model/written_bytes.h"
#include "sim/policy/admission.h"
#include "sim/policy/prefetcher.h"

namespace warpline {

// One slice of one instance of a cache beyond the SMs: a partition of L2, or an added level.
class Cache final : public MemoryLevel {
 public:
  struct Setting {
    const CachePlan& plan;
    const CacheMap& map;
    std::uint32_t slice = 0;
    std::uint32_t instance = 0;
    std::uint64_t seed = 0;
    Books& books;
    Arena& arena;
  };

  Cache(const Setting& setting, Route below);

  // For a partition: the other, and the way there.
  void pair_with(Cache& twin, MemoryLevel& fabric);

  // `slice_of` gives the slice of this instance that holds a line.
  void use_prefetcher(Prefetcher* prefetcher, std::function<Cache&(std::uint64_t line)> slice_of);

  Ticks serve(const LineRequest& request, Trip& trip) override;
  void restart() override;

  // Ask the host for what a request will need, in two steps with other work between them. They change nothing.
  struct Sets {
    std::uint32_t own = 0;
    std::uint32_t twins = TagArray::kAbsent;
  };
  Sets preload_sets(const LineRequest& request) const {
    const bool is_copy = !is_home_of(request.line);
    Sets sets{map_.set_in_slice(request.line, is_copy)};
    tags_.preload_set(sets.own);
    if (twin_ == nullptr || (!is_copy && request.kind == AccessKind::Read)) return sets;
    sets.twins = map_.set_in_slice(request.line, !is_copy);
    twin_->tags_.preload_set(sets.twins);
    return sets;
  }
  void preload_lines(const LineRequest& request, Sets sets) const {
    const bool is_write = request.kind != AccessKind::Read;
    const bool is_home = !is_write || is_home_of(request.line);
    preload_line(request, sets.own, is_write && is_home);
    if (sets.twins != TagArray::kAbsent) twin_->preload_line(request, sets.twins, !is_home);
  }

  void settle(Ticks now) { tags_.settle(now); }
  void clear();
  void persist(Address base, Bytes size);

  // Leaves a line here as a copy from the host does, outside any kernel's time and counters.
  void place(std::uint64_t line, Ticks now);

  // Writes every dirty line to the level below. `cause` gives the SM and the site for their events.
  void flush(const LineRequest& cause, Trip& trip);

  void for_each_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit);

  struct Bank {
    Resource port;  // to the SMs; what crosses the fabric has its own
    Resource arithmetic;
    std::uint64_t sectors = 0;
    std::uint64_t atomic_line = 0;  // of its latest atomic
    SectorMask atomic_sectors = 0;
  };
  const std::vector<Bank>& banks() const { return banks_; }
  std::uint64_t dirty_sectors() const { return dirty_sectors_; }
  std::uint64_t own_dirty_sectors() const {
    return own_dirty_sectors_;
  }  // in lines that this kernel was the last to write

 private:
  // Meaningful only under the line's marks.
  struct Rare {
    std::uint32_t writer;  // the account of the latest store
    std::uint32_t prefetcher;
    SectorMask dirty;
    SectorMask prefetched;
  };
  struct Place {
    std::uint32_t set;
    std::uint32_t way;  // may be TagArray::kAbsent

    bool is_present() const { return way != TagArray::kAbsent; }
  };

  bool is_home_of(std::uint64_t line) const { return map_.home(line, instance_) == instance_; }
  [[gnu::always_inline]] Place locate(std::uint64_t line, bool is_copy) const {
    const std::uint32_t set = map_.set_in_slice(line, is_copy);
    return {set, tags_.find(set, line)};
  }
  void preload_line(const LineRequest& request, std::uint32_t set, bool is_written) const {
    const std::size_t slot = tags_.preload_line(set, request.line).slot;
    if (!is_written) return;
    host_prefetch(rare_.data() + slot);
    if (request.whole == request.sectors) return;
    written_bytes_.preload(slot);
    host_prefetch(request.bytes);
  }

  // L2's counter, or the same one of an added level.
  std::uint64_t& count_in(Counters& counters, std::uint64_t Counters::*of_l2,
                          std::uint64_t LevelCounters::*of_level) const {
    return plan_.level < 0 ? counters.*of_l2 : counters.levels[plan_.level].*of_level;
  }
  CacheAccess described(const LineRequest& request, Ticks now) const {
    return request.described(line_shift_, books_.tally.sites(), now);
  }
  bool admits(const LineRequest& request, const Trip& trip, const Place& place) const {
    return !admission_ || place.is_present() || admission_->admits(described(request, trip.now));
  }
  void report(const LineRequest& request, const Trip& trip, const Place& place, SectorMask wanted, SectorMask missing,
              bool allocates) const;

  void occupy_bank(const LineRequest& request, Trip& trip, unsigned sectors);
  void mark_served(const LineRequest& request, Trip& trip) const;
  Ticks pass_on(const LineRequest& request, Trip& trip, bool is_copy);
  Priority priority_of(const LineRequest& request) const;
  void apply_priority(const Place& place, Priority priority);
  Line& hold(const LineRequest& request, Trip& trip, Place& place);
  void evict(const LineRequest& cause, Trip& trip, const Place& place);

  Ticks read(const LineRequest& request, Trip& trip);
  Ticks fetch(const LineRequest& request, Trip& trip, Line& held, SectorMask absent, bool is_copy, SectorMask& fetched);
  bool track_prefetches(const LineRequest& request, const Place& place, SectorMask fetched);
  void run_prefetcher(const LineRequest& request, const Trip& trip, bool missed);
  Ticks take_victim(const LineRequest& request, Trip& trip);

  Ticks write(const LineRequest& request, Trip& trip);
  void write_home(const LineRequest& request, Trip& trip, Place& place);
  Ticks atomic(const LineRequest& request, Trip& trip);
  void invalidate_copy(std::uint64_t line, SectorMask sectors);
  void make_dirty(const LineRequest& request, Trip& trip, const Place& place);
  void uncount_dirty(const Rare& rare);
  void clean(const LineRequest& cause, Trip& trip, const Place& place);

  const CachePlan& plan_;
  const CacheMap map_;
  const std::uint32_t slice_;
  const std::uint32_t instance_;
  Books& books_;
  const Route below_;
  Cache* twin_ = nullptr;
  MemoryLevel* fabric_ = nullptr;
  const CacheShape shape_;
  TagArray tags_;
  std::span<Rare> rare_;
  WrittenBytes written_bytes_;
  PartialQueue partial_queue_;
  std::vector<Bank> banks_;
  std::unique_ptr<AdmissionPolicy> admission_;
  Prefetcher* prefetcher_ = nullptr;
  std::function<Cache&(std::uint64_t)> slice_of_;

  unsigned line_shift_;
  unsigned fetch_shift_;
  Ticks hit_latency_;
  Ticks miss_latency_;
  Ticks lookup_time_;
  Ticks sector_time_;
  Ticks write_sector_time_;
  Ticks atomic_time_;
  Ticks atomic_latency_;
  std::uint32_t dirty_ways_;
  std::uint32_t persisting_ways_;
  std::uint64_t window_first_ = 0;
  std::uint64_t window_lines_ = 0;
  std::uint64_t dirty_sectors_ = 0;
  std::uint64_t own_dirty_sectors_ = 0;
};

}  // namespace warpline
