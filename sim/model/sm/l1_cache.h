#pragma once

#include <memory>
#include <vector>

#include "sim/model/indexer.h"
#include "sim/model/sm/event_log.h"
#include "sim/model/sm/merge_queue.h"
#include "sim/model/tag_array.h"
#include "sim/model/written_bytes.h"
#include "sim/policy/admission.h"
#include "sim/policy/prefetcher.h"

namespace warpline {

// What one kind of cache is like in every SM: the L1, or the separate read-only cache.
struct L1Plan {
  // `size` is what an SM has for caching; with 0, everything passes by.
  L1Plan(const Config& config, Bytes size, bool is_read_only);

  std::uint32_t landing_lines() const { return keys.pooled_data && size > 0 ? data_lines * banks : keys.outstanding; }

  L1Config keys;
  Bytes size;
  bool is_read_only;
  bool sends_victims;
  std::uint64_t seed;
  unsigned line_shift;
  unsigned fill_shift;
  Ticks latency;
  Ticks merge_window;
  Ticks read_merge_window;
  std::uint32_t ways;
  std::uint32_t sets;
  std::uint32_t dirty_ways;
  bool guards_hits;
  std::uint32_t banks;       // a power of two; the low bits of a set give its bank
  std::uint32_t data_lines;  // of a bank
  std::uint32_t sweep_step;
  std::uint32_t preload_step;
  Indexer index;
};

struct LoadOutcome {
  Arrival arrival;
  SectorMask moved;  // the sectors asked for, widened to what this cache fills at once
  SectorMask missing;
};

struct StoreOutcome {
  Arrival arrival;
  bool hit;
};

// One SM's cache. Its tags change when a request is made, and a line holds the ticket of its latest fill.
class L1Cache {
 public:
  L1Cache(const L1Plan& plan, std::uint32_t sm, Port& port, EventLog& log, Arena& arena);

  // Before each kernel, once the log is on or off.
  void clear();

  std::uint32_t set_of(std::uint64_t line) const { return plan_.index(line); }

  // Asks the host for what a lookup will need. It changes nothing.
  void preload(std::uint32_t set, bool is_write) const {
    tags_.preload_small_set(set);
    if (is_write) written_bytes_.preload(tags_.slot(set, 0));
  }

  // `set` is that of the request's line.
  LoadOutcome load(const LineRequest& request, std::uint32_t set, Trip& trip);
  LoadOutcome load_past(const LineRequest& request, Trip& trip, bool lands_here = true);
  LoadOutcome load_afresh(const LineRequest& request, std::uint32_t set, Trip& trip);  // drops the line, if it is here
  void prefetch(const LineRequest& request, Trip& trip, bool is_awaited);
  StoreOutcome store(const LineRequest& request, std::uint32_t set, Trip& trip, L1WritePolicy policy);
  Arrival atomic(const LineRequest& request, std::uint32_t set, Trip& trip, bool returns);

  // Drops all lines but those of local memory. `cause` gives the SM.
  void invalidate_global(const LineRequest& cause, const Trip& trip);

  // Sends dirty lines to L2 at the kernel's end.
  void flush(const LineRequest& cause, const Trip& trip);

 private:
  // Meaningful only under the line's marks.
  struct Rare {
    std::uint32_t account;
    std::uint32_t site;
    SectorMask dirty;
    SectorMask prefetched;
  };

  // A bank's data. Where there are more tags than lines of it, a hand sweeps the bank's sets for a line to evict.
  struct Pool {
    std::uint32_t taken = 0;
    std::uint32_t hand = 0;
  };

  CacheAccess described(const LineRequest& request, const Trip& trip) const {
    return request.described(plan_.line_shift, port_.tally().sites(), trip.now);
  }
  bool admits(const LineRequest& request, const Trip& trip, bool present) const {
    return !admission_ || present || admission_->admits(described(request, trip));
  }
  Arrival pending_fill(const Line& held, Ticks now) const;
  Pool& pool_of(std::uint32_t set) { return pools_[set & (plan_.banks - 1)]; }
  std::uint32_t move_hand(Pool& pool);
  void take_from_pool(const LineRequest& cause, const Trip& trip, Pool& pool);
  void evict(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way);
  void drop(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way);
  Line& hold(const LineRequest& request, const Trip& trip, std::uint32_t set, std::uint32_t& way);
  std::uint32_t hold_by_policy(const LineRequest& request, const Trip& trip, std::uint32_t set, std::uint32_t way);
  template <bool kHasExtras>
  LoadOutcome load_as(const LineRequest& request, std::uint32_t set, Trip& trip);
  LoadOutcome load_with_extras(const LineRequest& request, std::uint32_t set, Trip& trip);
  LoadOutcome send_past(const LineRequest& request, Trip& trip, bool lands_here);
  Ticket fill(const LineRequest& request, Trip& trip, Line& held, SectorMask missing, bool is_awaited);
  bool use_prefetched(std::uint32_t set, std::uint32_t way, SectorMask sectors);
  void run_prefetcher(const LineRequest& request, const Trip& trip, bool missed);
  Ticks store_in_place(const LineRequest& request, Trip& trip, std::uint32_t set, std::uint32_t way);
  void write_back(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way);
  Ticket write_through(const LineRequest& request, Trip& trip, MergeQueue::Entry* earlier);
  void report(const LineRequest& request, const Trip& trip, SectorMask wanted, SectorMask missing, bool present,
              bool allocates, bool drops = false) const;
  void report_leaving(const LineRequest& cause, const Trip& trip, const Line& line) const;

  const L1Plan& plan_;
  Port& port_;
  EventLog& log_;
  CacheShape shape_;
  TagArray tags_;
  std::array<Pool, kMostL1Banks> pools_{};
  bool watches_evictions_ = false;
  bool has_dirty_ = false;
  // Most configs need none of the rarer mechanisms, and one test then passes them all by.
  bool has_extras_ = false;       // observers, a perfect or absent cache, admission or prefetches
  bool holds_by_policy_ = false;  // a line that leaves needs more than its tag dropped
  std::unique_ptr<AdmissionPolicy> admission_;
  std::unique_ptr<Prefetcher> prefetcher_;
  MergeQueue outgoing_;
  std::span<Rare> rare_;
  WrittenBytes written_bytes_;
};

}  // namespace warpline
