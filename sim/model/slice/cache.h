#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/model/cache_map.h"
#include "sim/model/slice/atomic_unit.h"
#include "sim/model/slice/fabric.h"
#include "sim/model/slice/memory_level.h"
#include "sim/model/tag_array.h"
#include "sim/model/written_bytes.h"
#include "sim/policy/admission.h"
#include "sim/policy/future.h"
#include "sim/policy/prefetcher.h"

namespace warpline {

enum class Placing : std::uint8_t {
  FromHost,    // clean, and the first to leave
  FromDevice,  // as a store leaves it
};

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
  void pair_with(Cache& twin, Fabric& fabric);

  // `slice_of` gives the slice of this instance that holds a line.
  void use_prefetcher(Prefetcher* prefetcher, std::function<Cache&(std::uint64_t line)> slice_of);

  // Tells `future` of each lookup. Once that has ended its recording, it chooses the victims.
  void use_future(Future* future);

  Ticks serve(const LineRequest& request, Trip& trip) override;
  void restart() override;

  // Comes before the next function, and also for a read that joins another instead: whether one does depends on timing.
  void expect(const LineRequest& request) {
    if (future_ != nullptr) [[unlikely]]
      tell_future(request);
  }

  Ticks serve(const LineRequest& request, const Whereabouts& where, Trip& trip) {
    if (request.kind == AccessKind::Read) {
      // The instruction asks for its line in L2.
      if (request.purpose == Purpose::Prefetch && plan_.is_before_l2) [[unlikely]]
        return pass_down(request, trip);
      return read<Asker::Above>(request, where, trip);
    }
    if (request.kind == AccessKind::Write) return write<Asker::Above>(request, where, trip);
    return request.kind == AccessKind::Atomic ? atomic(request, where, trip, Asker::Above)
                                              : take_victim(request, where, trip);
  }

  // Ask the host for what a request will need, in three steps with other work between them. They change no result.
  [[gnu::always_inline]] Whereabouts preload_set(const LineRequest& request) const {
    const Whereabouts where = map_.whereabouts(request.line, instance_);
    tags_.preload_set(where.set);
    return where;
  }
  // Returns whether the request will also need the other partition.
  [[gnu::always_inline]] bool preload_line(const LineRequest& request, const Whereabouts& where) const {
    const bool is_present = preload_line_in(request, where.set, where.is_copy);
    if (twin_ == nullptr || (request.kind == AccessKind::Read && (is_present || !where.is_copy))) return false;
    twin_->tags_.preload_set(where.set);
    return true;
  }
  [[gnu::always_inline]] void preload_twins_line(const LineRequest& request, const Whereabouts& where) const {
    twin_->preload_line_in(request, where.set, !where.is_copy);
  }

  void settle(Ticks now) { tags_.settle(now); }
  void clear();
  void persist(Address base, Bytes size);

  // Leaves a line here as a copy or a memset does, outside any kernel's time and counters.
  void place(std::uint64_t line, Placing placing, Ticks now);

  // Writes every dirty line to the level below. `cause` gives the SM and the site for their events.
  void flush(const LineRequest& cause, Trip& trip);

  void for_each_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit);

  struct Bank {
    Resource port;  // to the SMs; what crosses the fabric has its own
    std::uint64_t sectors = 0;
    AtomicUnit atomics;
  };
  const std::vector<Bank>& banks() const { return banks_; }
  std::uint64_t dirty_sectors() const { return dirty_sectors_; }
  // In lines that this kernel was the last to write.
  std::uint64_t own_dirty_sectors() const { return own_dirty_sectors_; }

 private:
  enum class Asker : std::uint8_t { Above, Twin };

  // Meaningful only under the line's marks.
  struct Rare {
    std::uint32_t writer;  // the account of the latest store
    std::uint32_t prefetcher;
    SectorMask dirty;
    SectorMask prefetched;
  };
  // What was last looked up about the line in a way.
  struct Foreseen {
    std::uint64_t line = ~std::uint64_t{0};
    std::uint32_t id = Future::kUnknownLine;
    bool is_copy = false;
  };
  struct Place {
    std::uint32_t set;
    std::uint32_t way;  // may be TagArray::kAbsent

    bool is_present() const { return way != TagArray::kAbsent; }
  };

  // What a read found.
  struct Finding {
    Place place;
    SectorMask absent;
    SectorMask missing;  // as it counts
    Ticks done;          // but for the absent sectors
  };

  [[gnu::always_inline]] Place locate(std::uint64_t line, std::uint32_t set) const {
    return {set, tags_.find(set, line)};
  }
  [[gnu::always_inline]] bool preload_line_in(const LineRequest& request, std::uint32_t set, bool is_copy) const {
    const TagArray::Guess guess = tags_.preload_line(set, request.line);
    if (request.kind == AccessKind::Read || is_copy) return guess.present;
    host_prefetch(rare_.data() + guess.slot);
    if (request.whole != request.sectors) {
      written_bytes_.preload(guess.slot);
      host_prefetch(request.bytes);
    }
    return guess.present;
  }

  // L2's counter, or the same one of an added level.
  std::uint64_t& count_in(Counters& counters, std::uint64_t Counters::*of_l2,
                          std::uint64_t LevelCounters::*of_level) const {
    return level_ < 0 ? counters.*of_l2 : counters.levels[level_].*of_level;
  }
  CacheAccess described(const LineRequest& request, Ticks now) const {
    CacheAccess access = request.described(line_shift_, books_.tally.sites(), now);
    access.kernel = books_.kernel;
    return access;
  }
  bool admits(const LineRequest& request, const Trip& trip, Place place) const {
    return !admission_ || place.is_present() || admission_->admits(described(request, trip.now));
  }
  void report(const LineRequest& request, const Trip& trip, Place place, SectorMask wanted, SectorMask missing,
              bool allocates, Asker asker) const;

  void note_extras();
  void occupy_bank(const LineRequest& request, Trip& trip, unsigned sectors, Ticks time);
  void mark_served(Trip& trip, Asker asker) const;
  Ticks pass_down(const LineRequest& request, Trip& trip) {
    return below_[request.from.cluster]->serve(request, trip) + miss_latency_;
  }

  Line& hold(const LineRequest& request, Trip& trip, Place& place);
  std::uint32_t hold_by_policy(const LineRequest& request, Trip& trip, Place place);
  Priority priority_of(const LineRequest& request) const;
  void apply_priority(Place place, Priority priority);
  void evict(const LineRequest& cause, Trip& trip, Place place);

  void tell_future(const LineRequest& request);
  std::uint64_t distance_of_use(Place place);
  std::uint32_t optimal_victim(std::uint32_t set);
  std::uint32_t victim_in(std::uint32_t set) { return knows_future_ ? optimal_victim(set) : tags_.victim(set); }

  template <Asker kAsker>
  Ticks read(const LineRequest& request, const Whereabouts& where, Trip& trip);
  void count_read(const LineRequest& request, unsigned sectors, SectorMask missing, Asker asker);
  Ticks read_with_extras(const LineRequest& request, const Whereabouts& where, Trip& trip, Finding found, Asker asker);
  Ticks fetch(const LineRequest& request, const Whereabouts& where, Trip& trip, Line& held, SectorMask absent,
              Ticks done, Asker asker);
  bool track_prefetches(const LineRequest& request, Place place, SectorMask fetched);
  void run_prefetcher(const LineRequest& request, const Trip& trip, bool missed);
  Ticks take_victim(const LineRequest& request, const Whereabouts& where, Trip& trip);

  template <Asker kAsker>
  Ticks write(const LineRequest& request, const Whereabouts& where, Trip& trip);
  void write_home(const LineRequest& request, Trip& trip, Place place);
  Ticks send_across(const LineRequest& request, unsigned sectors, Trip& trip);
  Ticks atomic(const LineRequest& request, const Whereabouts& where, Trip& trip, Asker asker);
  void invalidate_copy(const LineRequest& request, const Whereabouts& where);
  void make_dirty(const LineRequest& request, Trip& trip, Place place);
  // Before the request changes anything in the set.
  [[gnu::always_inline]] void clean_early(const LineRequest& request, Trip& trip, std::uint32_t set) {
    if (cleans_early_ && dirty_sectors_ != 0 && tags_.count_marked(set, kDirty) >= std::min(partial_ways_, dirty_ways_))
      keep_room(request, trip, set);
  }
  void keep_room(const LineRequest& request, Trip& trip, std::uint32_t set);
  std::uint32_t clean_victim(const LineRequest& request, Trip& trip, Place leaving);
  void uncount_dirty(const Rare& rare);
  void clean(const LineRequest& cause, Trip& trip, Place place);

  const CachePlan& plan_;
  const CacheMap map_;
  const std::uint32_t slice_;
  const std::uint32_t instance_;
  const std::int32_t level_;
  Books& books_;
  const Route below_;
  Cache* twin_ = nullptr;
  Fabric* fabric_ = nullptr;
  Future* future_ = nullptr;
  const CacheShape shape_;
  TagArray tags_;
  std::span<Rare> rare_;
  WrittenBytes written_bytes_;
  std::vector<Bank> banks_;
  std::unique_ptr<AdmissionPolicy> admission_;
  Prefetcher* prefetcher_ = nullptr;
  std::function<Cache&(std::uint64_t)> slice_of_;
  std::vector<Foreseen> foreseen_;  // by slot

  // Most configs need none of the rarer mechanisms, and one test then passes them all by.
  bool has_extras_ = false;       // observers, a perfect cache, admission or prefetches
  bool holds_by_policy_ = false;  // admission, victims, a persisting window or the optimal policy
  bool knows_future_ = false;
  bool has_prefetched_ = false;

  unsigned line_shift_;
  unsigned fetch_shift_;
  Ticks hit_latency_;
  Ticks miss_latency_;
  Ticks lookup_time_;
  Ticks sector_time_;
  Ticks write_sector_time_;
  Ticks partial_time_;
  Ticks atomic_time_;
  Ticks atomic_latency_;
  std::uint32_t dirty_ways_;
  std::uint32_t partial_ways_;
  bool cleans_early_;
  std::uint32_t persisting_ways_;
  std::uint64_t window_first_ = 0;
  std::uint64_t window_lines_ = 0;
  std::uint64_t dirty_sectors_ = 0;
  std::uint64_t own_dirty_sectors_ = 0;
};

[[gnu::always_inline]] inline void Cache::occupy_bank(const LineRequest& request, Trip& trip, unsigned sectors,
                                                      Ticks time) {
  const std::uint32_t number = map_.bank_in_slice(request.line, instance_);
  Bank& bank = banks_[number];
  bank.sectors += sectors;
  trip.pass(bank.port, time, Limit::L2Bank);
  if (has_extras_ && level_ < 0) [[unlikely]]
    trip.outcome.bank = map_.bank_numbered(number, slice_, instance_);
}

// Makes the line present and, unless the instruction says otherwise, the latest used.
[[gnu::always_inline]] inline Line& Cache::hold(const LineRequest& request, Trip& trip, Place& place) {
  if (holds_by_policy_ || !tags_.is_plain_lru() || request.from.priority != Priority::Normal) [[unlikely]] {
    place.way = hold_by_policy(request, trip, place);
  } else if (place.is_present()) {
    tags_.touch_plainly(place.set, place.way);
  } else {
    place.way = tags_.plain_victim(place.set);
    if ((tags_.marks(place.set, place.way) & kDirty) != 0) place.way = clean_victim(request, trip, place);
    return tags_.fill_plainly(place.set, place.way, request.line, trip.now);
  }
  return tags_.line(place.set, place.way);
}

}  // namespace warpline
