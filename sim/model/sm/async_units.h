#pragma once

#include <functional>
#include <map>
#include <queue>
#include <span>
#include <vector>

#include "sim/model/sm/copy_engine.h"
#include "sim/model/sm/event_log.h"
#include "sim/model/sm/phases.h"
#include "sim/model/sm/scoreboard.h"
#include "sim/model/sm/worker.h"

namespace warpline {

// A block's place in its cluster. One that has none is a cluster of its own.
struct Membership {
  std::uint64_t cluster = 0;
  std::span<const Offer> gang;  // the places of its blocks, by rank; empty for a block on its own
  std::uint32_t present = 1;    // a bit for each rank that the input holds
  std::uint32_t rank = 0;
};

// The state of what works beside an SM's warps. Only a kernel that uses some of it has one.
struct AsyncUnits {
  struct OfWarp {
    std::uint64_t copies_issued = 0;  // that no barrier object hears of, so that the warp awaits them itself
    std::uint64_t copies_committed = 0;
    std::uint64_t copies_done = 0;
    Scoreboard<8> copy_groups;  // holds counts of copies, not times
    Ticks products_done = 0;
    Scoreboard<8> product_groups;
    Ticks waiting_since = 0;  // on a barrier object
    std::uint32_t waiting_at = 0;
    bool is_waiting = false;
    bool arrives_later = false;  // barrier objects hear of its lanes' copies

    void commit_copies() { copy_groups.add(copies_committed = copies_issued); }
  };

  struct OfBlock {
    Membership member;
    std::map<std::uint32_t, BarrierObject> objects;  // by offset
    ClusterBarrier cluster_barrier;
  };

  // It counts once the warp's copies of lanes have landed, and their replies have yet to come.
  struct LateArrival {
    std::uint32_t warp;
    Signal signal;
  };

  CopyEngine engine;
  EventLog::Run newest_tickets;  // of the copy in hand, in this window
  std::vector<OfWarp> warps;
  std::vector<OfBlock> blocks;  // by place
  std::vector<Resource> tensor_cores;
  std::priority_queue<Signal, std::vector<Signal>, std::greater<>> signals;
  std::vector<LateArrival> late_arrivals;
  std::uint64_t signals_sent = 0;
  std::uint64_t alarm = kNever;  // the first cycle for which the window's wheel holds a call
  std::uint64_t endless_waits = 0;
};

}  // namespace warpline
