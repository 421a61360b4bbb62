#pragma once

#include "sim/config/config.h"
#include "sim/model/sectors.h"
#include "sim/model/slice/memory_level.h"

namespace warpline {

// One slice's share of the link between L2's two partitions. Each direction carries data at its own rate.
class Fabric {
 public:
  Fabric(const L2Config& l2, std::uint32_t slices)
      : latency_(ticks(l2.far_latency)),
        sector_time_(ticks(static_cast<double>(kSectorBytes * slices) / l2.fabric_bytes_per_cycle)) {}

  void restart() { links_ = {}; }

  // Queues the trip for a request's data, which leaves the partition `from`. Returns what the crossing adds to the
  // time of the reply.
  Ticks carry(std::uint32_t from, unsigned sectors, Trip& trip) {
    if (sectors != 0) trip.pass(links_[from], sectors * sector_time_, Limit::Fabric);
    trip.outcome.crossed_fabric = true;
    return latency_;
  }

  Ticks busiest() const { return std::max(links_[0].busy, links_[1].busy); }

 private:
  std::array<Resource, 2> links_;
  Ticks latency_;
  Ticks sector_time_;
};

}  // namespace warpline
