#pragma once

#include "sim/base/hash.h"
#include "sim/config/config.h"
#include "sim/model/arena.h"
#include "sim/model/host_prefetch.h"
#include "sim/model/slice/memory_level.h"

namespace warpline {

// Stands before one cache, and lets a few requests from one cluster share one read of a line. A line has one entry for
// all clusters. A read of other sectors closes that entry and opens none.
class ReadMerger {
 public:
  // It has one of `shares` equal parts of the entries.
  ReadMerger(const CrossbarConfig& crossbar, std::uint32_t clusters, std::uint32_t shares, Ticks hit_latency,
             Arena& arena)
      : hit_latency_(hit_latency),
        window_(ticks(crossbar.merge_window)),
        limit_(crossbar.merge_limit),
        per_cluster_(divide_rounding_up(crossbar.merge_entries, shares)),
        entries_(arena.take<Entry>(std::size_t{per_cluster_} * clusters)),
        of_others_(arena.take<ReadInFlight>(entries_.size(), Arena::Use::Sometimes).data()) {}

  void preload(std::uint64_t line) const { host_prefetch_bytes<sizeof(Entry)>(&entry_of(line)); }

  // Returns when the reply reaches the SM, as `pass_on` does for a read that finds none to share.
  template <typename PassOn>
  [[gnu::always_inline]] Ticks read(const LineRequest& request, Trip& trip, PassOn pass_on) {
    Entry& entry = entry_of(request.line);
    const std::uint16_t cluster = request.from.cluster;
    if (entry.line != request.line || trip.now >= entry.open_until) {
      entry = {request.line, 0, {.entry = ++entries_made_}, request.sectors, cluster};
    } else if (entry.sectors != request.sectors) {
      entry.open_until = 0;
      return pass_on();
    }
    const std::uint32_t number = entry.first.entry;
    ReadInFlight& earlier = cluster == entry.cluster
                                ? entry.first
                                : of_others_[std::size_t{cluster} * per_cluster_ + number % per_cluster_];
    if (earlier.entry == number && trip.now < earlier.open_until && earlier.readers < limit_) {
      ++earlier.readers;
      trip.outcome.served_by = Level::NearL2;
      return std::max(earlier.done, trip.at + hit_latency_);
    }
    const Ticks done = pass_on();
    // It stays open while the cache waits for the data, but not while it queues: that is before the merger.
    const Ticks missed_for = done - std::min(done, trip.at + hit_latency_);
    earlier = {trip.now + missed_for + window_, done, number, 1};
    entry.open_until = std::max(entry.open_until, earlier.open_until);
    return done;
  }

 private:
  struct ReadInFlight {
    Ticks open_until = 0;
    Ticks done = 0;
    std::uint32_t entry = 0;  // that it belongs to, by the order of their making
    std::uint16_t readers = 0;
  };

  // Most lines are read by one cluster, whose read therefore lies here.
  struct Entry {
    std::uint64_t line = 0;
    Ticks open_until = 0;  // for any cluster
    ReadInFlight first;
    SectorMask sectors = 0;
    std::uint16_t cluster = 0;
  };

  Entry& entry_of(std::uint64_t line) const { return entries_[pick(scramble(line), entries_.size())]; }

  Ticks hit_latency_;
  Ticks window_;
  std::uint32_t limit_;
  std::uint32_t per_cluster_;
  std::uint32_t entries_made_ = 0;
  std::span<Entry> entries_;
  ReadInFlight* of_others_;
};

}  // namespace warpline
