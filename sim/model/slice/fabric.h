#pragma once

#include "sim/config/config.h"
#include "sim/model/sectors.h"
#include "sim/model/slice/memory_level.h"

namespace warpline {

// The link between L2's two partitions, as one of them sees it. Each direction carries data at its own rate.
class Fabric final : public MemoryLevel {
 public:
  Fabric(const L2Config& l2, std::uint32_t slices, Resource& outward, Resource& inward, MemoryLevel& other_side,
         Books& books)
      : outward_(outward),
        inward_(inward),
        other_side_(other_side),
        books_(books),
        latency_(ticks(l2.far_latency)),
        sector_time_(ticks(static_cast<double>(kSectorBytes * slices) / l2.fabric_bytes_per_cycle)) {}

  void restart() override { outward_ = {}; }

  Ticks serve(const LineRequest& request, Trip& trip) override {
    const bool is_read = request.kind == AccessKind::Read;
    const unsigned count = count_sectors(request.sectors & ~request.merged);
    if (!is_read) books_.tally.counters_of(request.account).fabric_write_sectors += count;
    if (count != 0) trip.pass(is_read ? inward_ : outward_, count * sector_time_, Limit::Fabric);
    trip.crossed_fabric = true;
    LineRequest crossed = request;
    crossed.has_crossed = true;
    return other_side_.serve(crossed, trip) + latency_;
  }

 private:
  Resource& outward_;
  Resource& inward_;
  MemoryLevel& other_side_;
  Books& books_;
  Ticks latency_;
  Ticks sector_time_;
};

}  // namespace warpline
