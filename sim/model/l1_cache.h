#pragma once

#include <vector>

#include "sim/model/crossbar.h"
#include "sim/model/indexer.h"
#include "sim/model/merge_queue.h"
#include "sim/model/tag_array.h"
#include "sim/model/written_bytes.h"

namespace warpline {

struct LoadOutcome {
  Ticks done;
  SectorMask moved;  // the sectors asked for, widened to what this cache fills at once
  SectorMask missing;
};

struct StoreOutcome {
  Ticks done;
  bool hit;
};

// One cache in every SM: the L1s, or the separate read-only caches. Lines are given by number.
class L1Cache {
 public:
  // `size` is what each SM has for caching; with 0, everything passes by.
  L1Cache(const Config& config, const L1Config& cache, Bytes size, bool read_only, Crossbar& crossbar, Ledger& ledger,
          const Observers& observers);

  Bytes size() const { return size_; }
  void clear();
  void settle(Ticks now) { tags_.settle(now); }

  const WrittenBytes& written_bytes() const { return written_bytes_; }
  const TagArray& tags() const { return tags_; }
  std::uint32_t set_of(std::uint32_t sm, std::uint64_t line) const { return sm * sets_ + index_(line); }

  // `bytes` has a mask for each sector; `stream` is for the prefetchers.
  LoadOutcome load(Trip& trip, std::uint64_t line, SectorMask sectors, const std::uint32_t* bytes,
                   std::uint64_t stream);
  LoadOutcome load_past(Trip& trip, std::uint64_t line, SectorMask sectors, std::uint64_t stream);
  void prefetch(Trip& trip, std::uint64_t line);
  StoreOutcome store(Trip& trip, std::uint64_t line, const Written& written, L1WritePolicy policy);
  Ticks atomic(Trip& trip, std::uint64_t line, SectorMask sectors, bool returns);

  // Drops the lines of the trip's SM, except those of local memory.
  void invalidate_global(Trip& trip);

  // Sends dirty lines to L2 at the kernel's end.
  Ticks flush(Trip& trip);

 private:
  // Meaningful only under the line's marks.
  struct Rare {
    std::uint32_t account;
    SectorMask dirty;
    SectorMask prefetched;
  };

  // An SM's lines of data. Where there are more tags than these, a hand sweeps the sets for a line to evict.
  struct Pool {
    std::uint32_t taken = 0;
    std::uint32_t hand = 0;
  };

  void take_from_pool(Trip& trip);
  void drop(Trip& trip, std::uint32_t set, std::uint32_t way);
  Ticks store_in_place(Trip& trip, std::uint32_t set, std::uint32_t way, const Written& written);
  Line& hold(Trip& trip, std::uint32_t set, std::uint32_t& way, std::uint64_t line);
  Ticks fill(Trip& trip, Line& held, SectorMask missing, bool was_present, std::uint64_t stream);
  bool use_prefetched(std::uint32_t set, std::uint32_t way, SectorMask sectors);
  Ticks write_back(Trip& trip, std::uint32_t set, std::uint32_t way);
  Ticks write_through(Trip& trip, std::uint64_t line, Written written, MergeQueue::Entry* earlier);
  void report(const Trip& trip, std::uint64_t line, SectorMask wanted, SectorMask missing, bool present, bool write,
              bool allocates, bool drops = false) const;

  Crossbar& crossbar_;
  Ledger& ledger_;
  const Observers& observers_;
  Bytes size_;
  bool read_only_;
  bool perfect_;
  unsigned line_shift_;
  unsigned fill_shift_;
  Ticks latency_;
  std::uint32_t ways_;
  std::uint32_t sets_;  // in each SM
  Indexer index_;
  TagArray tags_;
  ZeroedArray<Rare> rare_;
  WrittenBytes written_bytes_;
  std::vector<MergeQueue> outgoing_;
  Ticks merge_window_;
  Ticks read_merge_window_;
  std::uint32_t dirty_ways_;
  std::uint32_t data_lines_;
  std::uint32_t sweep_step_;
  std::uint32_t preload_step_;
  std::vector<Pool> pools_;
  Prefetcher prefetcher_;
  bool has_dirty_ = false;
};

}  // namespace warpline
