#pragma once

#include <array>
#include <vector>

#include "sim/model/ledger.h"
#include "sim/model/observer.h"
#include "sim/model/time.h"

namespace warpline {

using Observers = std::vector<Observer*>;

// One transaction on its way down the hierarchy.
//
// All its resources are booked at `now`, the cycle in which L1 takes its instruction, so each of them sees requests in
// order and none is reserved for the future. Queues drain side by side: the trip is held up by the longest, and each
// later queue is charged only what it adds.
struct Trip {
  Ticks now = 0;
  Ticks at = 0;  // `now` plus all queueing so far
  Account* account = nullptr;
  std::uint32_t sm = 0;
  Priority priority = Priority::Normal;
  std::uint16_t fetch_size = 0;  // the instruction's own wish, if any
  bool joined = false;           // it left L1 as part of an earlier request to its line
  bool prefetch = false;

  std::array<Ticks, kResources> waits{};  // summed over the kernel
  Level served_by = Level::L1;
  bool crossed_fabric = false;
  std::uint32_t bank = 0;

  Counters& counters() const { return account->counters; }

  void wait_until(Ticks time, Limit reason) {
    const Ticks later = std::max(at, time);
    waits[static_cast<std::size_t>(reason)] += later - at;
    at = later;
  }

  void pass(Resource& resource, Ticks cost, Limit reason) { wait_until(resource.book(now, cost), reason); }
};

// A store's share of one line.
struct Written {
  SectorMask sectors = 0;
  SectorMask whole = 0;
  SectorMask merged = 0;                 // sectors that ride in an earlier request, and cost nothing more
  const std::uint32_t* bytes = nullptr;  // for each sector; needed only for those that are not whole
};

}  // namespace warpline
