#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "sim/model/dram.h"
#include "sim/model/l2_map.h"
#include "sim/model/tag_array.h"
#include "sim/model/trip.h"
#include "sim/model/written_bytes.h"

namespace warpline {

// The banked L2 and the DRAM behind it. Lines are given by number, and `near` is the asking SM's partition.
// Each access returns the time at which its answer reaches the SM.
class L2Cache {
 public:
  L2Cache(const Config& config, Ledger& ledger, const Observers& observers);

  // Empties the queues and their statistics for a new kernel; the contents stay.
  void restart();
  void settle(Ticks now) { tags_.settle(now); }
  void clear();
  void persist(Address base, Bytes size);
  Ticks hit_latency() const { return hit_latency_; }

  // The sets that hold a line at home, and as a copy in the other partition.
  struct Sets {
    std::uint32_t home;
    std::uint32_t copy;
  };

  // As TagArray's, for the host's cache. A read from the home side has no business with the copy.
  Sets preload_sets(std::uint64_t line, std::uint32_t near, bool write) const {
    const std::uint32_t home = map_.home(line);
    const std::uint32_t home_set = map_.set(line, home, false);
    const bool has_copy = home != near || (write && config_.partitions > 1);
    const Sets sets = {home_set, has_copy ? map_.set(line, 1 - home, true) : home_set};
    tags_.preload_set(sets.home);
    tags_.preload_set(sets.copy);
    return sets;
  }
  void preload_lines(std::uint64_t line, Sets sets, bool write) const {
    tags_.preload_line(sets.copy, line);
    const std::size_t slot = tags_.preload_line(sets.home, line).slot;
    if (!write) return;
    host_prefetch(&rare_[slot]);
    written_bytes_.preload(slot);
  }

  Ticks read(Trip& trip, std::uint32_t near, std::uint64_t line, SectorMask sectors);
  Ticks write(Trip& trip, std::uint32_t near, std::uint64_t line, const Written& written);
  Ticks atomic(Trip& trip, std::uint32_t near, std::uint64_t line, SectorMask sectors);

  // Leaves a range in L2 as a copy or a memset does, outside any kernel's time and counters.
  void place(Address base, Bytes size, Ticks now);

  void for_each_line(const std::function<void(Address, SectorMask)>& visit);
  void for_each_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit);
  void summarize(KernelResult& result, std::array<Ticks, kResources>& busiest) const;

  // Whether a read has used a prefetched sector since the last call.
  bool take_prefetch_use() { return std::exchange(used_prefetch_, false); }

 private:
  // Meaningful only under the line's marks.
  struct Rare {
    std::uint32_t writer;  // the account of the latest store
    std::uint32_t prefetcher;
    SectorMask dirty;
    SectorMask prefetched;
  };
  struct Bank {
    Resource port;  // to the SMs; what crosses the fabric has its own
    Resource arithmetic;
    std::uint64_t sectors = 0;
    std::uint64_t atomic_line = 0;  // of its latest atomic
    SectorMask atomic_sectors = 0;
  };
  struct PartialLine {
    std::uint64_t line;
    std::uint32_t set;
  };
  // A miss that is on its way to its home partition.
  struct Crossing {
    std::uint64_t line = 0;
    Ticks arrives = 0;
    Counters* counters = nullptr;
    SectorMask sectors = 0;
  };
  struct Place {
    std::uint32_t partition;
    std::uint32_t set;
    std::uint32_t way;  // may be TagArray::kAbsent
    std::uint32_t bank;
  };

  [[gnu::always_inline]] Place locate(std::uint64_t line, std::uint32_t partition, bool is_copy) const {
    const std::uint32_t set = map_.set(line, partition, is_copy);
    return {partition, set, tags_.find(set, line), map_.bank(line, partition)};
  }
  void occupy_bank(Trip& trip, const Place& place, unsigned sectors, bool write);
  Line& hold(Trip& trip, Place& place, std::uint64_t line);
  void apply_priority(const Place& place, Priority priority);
  Priority priority_of(const Trip& trip, std::uint64_t line) const;
  void report(const Trip& trip, const Place& place, std::uint64_t line, SectorMask wanted, SectorMask missing,
              bool write, bool secondary) const;

  Ticks read_at(Trip& trip, std::uint32_t partition, std::uint32_t home, std::uint64_t line, SectorMask sectors,
                bool from_fabric);
  Ticks fetch(Trip& trip, std::uint32_t partition, std::uint32_t home, std::uint64_t line, SectorMask sectors);
  SectorMask overtake_crossing(const Trip& trip, std::uint64_t line, SectorMask sectors);
  void track_prefetches(Trip& trip, const Place& place, SectorMask wanted, SectorMask fetched);

  void write_copy(Trip& trip, std::uint32_t near, std::uint64_t line, const Written& written);
  void write_home(Trip& trip, Place& place, std::uint64_t line, const Written& written);
  void write_uncached(Trip& trip, std::uint64_t line, const Written& written);
  void queue_partial(Trip& trip, std::uint32_t set, std::uint64_t line);
  void make_dirty(Trip& trip, const Place& place, SectorMask sectors);
  void uncount_dirty(const Rare& rare);
  void clean(Trip& trip, std::uint32_t set, std::uint32_t way);

  const L2Config config_;
  Ledger& ledger_;
  const Observers& observers_;
  L2Map map_;
  Dram dram_;
  TagArray tags_;
  ZeroedArray<Rare> rare_;
  WrittenBytes written_bytes_;
  std::size_t partial_lines_;
  ZeroedArray<PartialLine> partial_ring_;
  std::size_t oldest_partial_ = 0;
  std::vector<Crossing> crossings_;
  std::vector<Bank> banks_;
  std::array<Resource, 2> fabric_;

  unsigned line_shift_;
  unsigned fetch_shift_;
  Ticks hit_latency_;
  Ticks far_latency_;
  Ticks dram_latency_;  // at home in the SM's own partition
  Ticks lookup_time_;
  Ticks sector_time_;
  Ticks write_sector_time_;
  Ticks atomic_time_;
  Ticks atomic_latency_;
  Ticks fabric_sector_time_;
  std::uint32_t dirty_ways_;
  std::uint32_t persisting_ways_;
  std::uint64_t window_first_ = 0;
  std::uint64_t window_lines_ = 0;
  std::uint64_t dirty_sectors_ = 0;
  std::uint64_t own_dirty_sectors_ = 0;  // in lines that this kernel was the last to write
  bool used_prefetch_ = false;
  bool has_partial_ = false;
};

}  // namespace warpline
