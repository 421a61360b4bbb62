#pragma once

#include "sim/base/hash.h"
#include "sim/config/config.h"
#include "sim/model/arena.h"
#include "sim/model/host_prefetch.h"
#include "sim/model/slice/memory_level.h"

namespace warpline {

// Lets a few SMs of one cluster share one read of a line.
class ReadMerger {
 public:
  ReadMerger(const CrossbarConfig& crossbar, std::uint32_t slices, Ticks hit_latency, Arena& arena)
      : hit_latency_(hit_latency),
        window_(ticks(crossbar.merge_window)),
        limit_(crossbar.merge_limit),
        entries_(divide_rounding_up(crossbar.merge_entries, slices)),
        reads_(arena.take<ReadInFlight>(entries_).data()) {}

  void preload(std::uint64_t line) const { host_prefetch(&slot_of(line)); }

  // Returns when the reply reaches the SM, as `pass_on` does for a read that finds none to share.
  template <typename PassOn>
  [[gnu::always_inline]] Ticks read(const LineRequest& request, Trip& trip, PassOn pass_on) {
    ReadInFlight& earlier = slot_of(request.line);
    if (earlier.line == request.line && earlier.sectors == request.sectors && trip.now < earlier.open_until &&
        earlier.readers < limit_ && earlier.sm != request.from.sm) {
      ++earlier.readers;
      trip.outcome.served_by = Level::NearL2;
      return std::max(earlier.done, trip.at + hit_latency_);
    }
    const Ticks done = pass_on();
    // It stays open while the cache waits for the data, but not while it queues: that is before the merger.
    const Ticks missed_for = done - std::min(done, trip.at + hit_latency_);
    earlier = {request.line, trip.now + missed_for + window_, done, request.sectors, 1, request.from.sm};
    return done;
  }

 private:
  struct ReadInFlight {
    std::uint64_t line = 0;
    Ticks open_until = 0;
    Ticks done = 0;
    SectorMask sectors = 0;
    std::uint16_t readers = 0;
    std::uint32_t sm = 0;
  };

  ReadInFlight& slot_of(std::uint64_t line) const { return reads_[pick(scramble(line), entries_)]; }

  Ticks hit_latency_;
  Ticks window_;
  std::uint32_t limit_;
  std::uint32_t entries_;
  ReadInFlight* reads_;
};

}  // namespace warpline
