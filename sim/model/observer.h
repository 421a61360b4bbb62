#pragma once

#include <array>
#include <cstdint>

#include "sim/model/result.h"
#include "sim/stream/source.h"

namespace warpline {

// Bit n is the n-th 32 bytes of a line.
using SectorMask = std::uint16_t;

// Cycles count from the start of the first kernel. Events come in order of issue,
// and on the thread that runs the kernel, however many others help it.

// One warp instruction that accessed memory, after all its lookups and transactions.
struct RequestEvent {
  std::uint32_t sm;
  std::uint64_t block;
  std::uint32_t warp;
  const Record& record;
  const Chunk& chunk;
  double ready;  // when the warp wanted to issue it
  double start;  // when L1 took it
  double done;
};

// One tag lookup in any cache.
struct LookupEvent {
  std::uint32_t cache;  // the SM, or which of a level's partitions or caches
  std::uint32_t bank;   // beyond L1
  std::uint32_t site;
  Address line;  // its first byte
  SectorMask wanted;
  SectorMask missing;  // counted as misses
  bool line_present;
  bool write;      // a store or an atomic
  bool allocates;  // false if it passes this cache by
  bool secondary;  // L1: in the separate read-only cache. L2: it came from the other partition
  bool prefetch;
  double cycle;
  bool joined = false;  // L2: it left L1 as part of an earlier request to its line
  bool drops = false;   // L1: a store that takes its line's earlier data out of the cache
};

// A line that leaves an SM's cache during a kernel, to make room or because it is dropped.
struct EvictionEvent {
  std::uint32_t sm;
  Address line;
  bool in_read_only_cache;
};

enum class Level : std::uint8_t { L1, NearL2, FarL2, Dram, Added };

// One line of a request on its way down and back.
struct TransactionEvent {
  std::uint32_t sm;
  std::uint32_t site;
  Address line;
  SectorMask sectors;
  bool write;
  Level served_by;
  bool crossed_fabric;
  std::uint32_t bank;  // the first L2 bank that it met
  double start;        // when it left L1's tag stage
  // Cycles queued, by Limit. The rest of its time is unloaded latency, or the wait for an earlier miss.
  std::array<double, kResources> waits;
  double done;
  std::uint32_t added_level = 0;  // the one that served it, as an index into Config::levels
};

struct DramEvent {
  std::uint32_t channel;
  Address line;
  SectorMask sectors;
  bool write;
  double cycle;             // when it joins the channel's queue
  double channel_free = 0;  // when the channel will have finished its earlier work
};

// Watches a simulation, and cannot change it.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void allocated(const Allocation& /*allocation*/) {}
  virtual void freed(Address /*base*/) {}
  virtual void l2_emptied() {}
  virtual void l2_filled(Address /*base*/, Bytes /*size*/) {}  // by a copy or a memset
  virtual void kernel_started(const Kernel& /*kernel*/, const Occupancy& /*occupancy*/, double /*cycle*/) {}
  virtual void request(const RequestEvent& /*event*/) {}
  virtual void l1_lookup(const LookupEvent& /*event*/) {}
  virtual void l2_lookup(const LookupEvent& /*event*/) {}
  virtual void transaction(const TransactionEvent& /*event*/) {}
  virtual void dram(const DramEvent& /*event*/) {}
  virtual void kernel_finished(const KernelResult& /*result*/) {}
  virtual void l1_invalidated(std::uint32_t /*sm*/) {}                                 // it keeps only local memory
  virtual void level_lookup(std::uint32_t /*level*/, const LookupEvent& /*event*/) {}  // in one of Config::levels
  virtual void l1_evicted(const EvictionEvent& /*event*/) {}
};

}  // namespace warpline
