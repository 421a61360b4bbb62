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
  std::uint32_t data_lines;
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
  L1Cache(const L1Plan& plan, std::uint32_t sm, Port& port, Tally& tally, EventLog& log, Arena& arena);

  void clear();

  // Ask the host for what a lookup will need, in two steps with other work between them. They change nothing.
  std::uint32_t preload_set(std::uint64_t line) const {
    const std::uint32_t set = plan_.index(line);
    tags_.preload_set(set);
    return set;
  }
  void preload_line(std::uint32_t set, std::uint64_t line, bool is_write) const {
    const std::size_t slot = tags_.preload_line(set, line).slot;
    if (is_write) written_bytes_.preload(slot);
  }

  LoadOutcome load(const LineRequest& request, Trip& trip);
  LoadOutcome load_past(const LineRequest& request, Trip& trip);
  void prefetch(const LineRequest& request, Trip& trip, bool is_awaited);
  StoreOutcome store(const LineRequest& request, Trip& trip, L1WritePolicy policy);
  Arrival atomic(const LineRequest& request, Trip& trip, bool returns);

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

  CacheAccess described(const LineRequest& request, const Trip& trip) const {
    return request.described(plan_.line_shift, tally_.sites(), trip.now);
  }
  bool admits(const LineRequest& request, const Trip& trip, bool present) const {
    return !admission_ || present || admission_->admits(described(request, trip));
  }
  Arrival pending_fill(const Line& held, Ticks now) const;
  void take_from_pool(const LineRequest& cause, const Trip& trip);
  void evict(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way);
  void drop(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way);
  Line& hold(const LineRequest& request, const Trip& trip, std::uint32_t set, std::uint32_t& way);
  Ticket fill(LineRequest request, Trip& trip, Line& held, SectorMask missing, bool is_awaited);
  bool use_prefetched(std::uint32_t set, std::uint32_t way, SectorMask sectors);
  void run_prefetcher(const LineRequest& request, const Trip& trip, bool missed);
  Ticks store_in_place(const LineRequest& request, Trip& trip, std::uint32_t set, std::uint32_t way);
  void write_back(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way);
  Ticket write_through(LineRequest request, Trip& trip, MergeQueue::Entry* earlier);
  void report(const LineRequest& request, const Trip& trip, SectorMask wanted, SectorMask missing, bool present,
              bool allocates, bool drops = false) const;

  const L1Plan& plan_;
  Port& port_;
  Tally& tally_;
  EventLog& log_;
  CacheShape shape_;
  TagArray tags_;
  // Where there are more tags than lines of data, a hand sweeps the sets for a line to evict.
  std::uint32_t lines_taken_ = 0;
  std::uint32_t hand_ = 0;
  bool watches_evictions_ = false;
  bool has_dirty_ = false;
  std::unique_ptr<AdmissionPolicy> admission_;
  std::unique_ptr<Prefetcher> prefetcher_;
  MergeQueue outgoing_;
  std::span<Rare> rare_;
  WrittenBytes written_bytes_;
};

}  // namespace warpline
