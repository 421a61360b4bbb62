#pragma once

#include "sim/base/hash.h"
#include "sim/config/config.h"
#include "sim/model/arena.h"
#include "sim/model/host_prefetch.h"
#include "sim/model/slice/memory_level.h"

namespace warpline {

// Lets a few SMs of one cluster share one read of a line.
class ReadMerger final : public MemoryLevel {
 public:
  ReadMerger(const CrossbarConfig& crossbar, std::uint32_t slices, MemoryLevel& below, Ticks hit_latency, Arena& arena)
      : below_(below),
        hit_latency_(hit_latency),
        window_(ticks(crossbar.merge_window)),
        limit_(crossbar.merge_limit),
        reads_(arena.take<ReadInFlight>(divide_rounding_up(crossbar.merge_entries, slices))) {}

  void preload(std::uint64_t line) const { host_prefetch(&slot_of(line)); }
  void restart() override {}

  Ticks serve(const LineRequest& request, Trip& trip) override {
    if (request.kind != AccessKind::Read || request.purpose != Purpose::Demand) return below_.serve(request, trip);
    ReadInFlight& read = slot_of(request.line);
    if (read.line == request.line && read.sectors == request.sectors && trip.now < read.open_until &&
        read.readers < limit_ && read.sm != request.sm) {
      ++read.readers;
      trip.served_by = Level::NearL2;
      return std::max(read.done, trip.at + hit_latency_);
    }
    const Ticks done = below_.serve(request, trip);
    // It stays open while the cache waits for the data, but not while it queues: that is before the merger.
    const Ticks missed_for = done - std::min(done, trip.at + hit_latency_);
    read = {request.line, trip.now + missed_for + window_, done, request.sectors, 1, request.sm};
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

  ReadInFlight& slot_of(std::uint64_t line) const { return reads_[pick(scramble(line), reads_.size())]; }

  MemoryLevel& below_;
  Ticks hit_latency_;
  Ticks window_;
  std::uint32_t limit_;
  std::span<ReadInFlight> reads_;
};

}  // namespace warpline
