#pragma once

#include <memory>
#include <vector>

#include "sim/model/ledger.h"
#include "sim/model/mailbox.h"
#include "sim/model/slice/provenance.h"

namespace warpline {

// A part of the memory side, within one slice. It knows its neighbours only as other levels.
class MemoryLevel {
 public:
  virtual ~MemoryLevel() = default;

  // Queues the trip, and returns when the reply reaches the SM.
  virtual Ticks serve(const LineRequest& request, Trip& trip) = 0;

  // Empties its queues and their statistics for a new kernel.
  virtual void restart() = 0;
};

// The next level on the way of each cluster's requests.
using Route = std::vector<MemoryLevel*>;

// Where the levels that one thread serves write their counts and events.
struct Books {
  Tally tally;
  bool is_observed = false;
  std::uint64_t kernel = 0;  // as CacheAccess::kernel
  std::vector<SliceEvent> events;
  std::unique_ptr<Provenance> provenance;  // if flows are followed
};

}  // namespace warpline
