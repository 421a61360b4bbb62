#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/model/coalescer.h"
#include "sim/model/l1_cache.h"
#include "sim/model/preloader.h"
#include "sim/model/shared_banks.h"

namespace warpline {

// What the engine needs of a Site, small enough to stay in the host's cache.
struct Operation {
  Kind kind;
  Space space;
  CacheLevel level;
  Priority priority;
  std::uint16_t width;
  std::uint16_t l2_fetch;
};

struct Requester {
  std::uint32_t sm;
  std::uint32_t slot;  // the warp's place among those of its SM
};

// Everything from an SM's load-store pipeline down. It takes one warp instruction at a time, in order of time.
class MemorySystem {
 public:
  MemorySystem(const Config& config, Ledger& ledger, const Observers& observers);

  void start_kernel(const Occupancy& occupancy);

  // Returns when the last of the kernel's data has reached L2.
  Ticks drain(Ticks now);

  void summarize(KernelResult& result, std::array<Ticks, kResources>& busiest) const;
  void settle(Ticks now);
  void invalidate_l1(std::uint32_t sm, Ticks now);
  L2Cache& l2() { return l2_; }

  // Say which addresses are about to be accessed, then preload(). Only the host's caches notice.
  void expect(std::uint32_t sm, Address address, bool write) { preloader_.add(*l1_, sm, address, write); }
  void preload() { preloader_.run(*l1_); }

  // When the SM's pipeline can take another instruction.
  Ticks free_at(std::uint32_t sm) const { return pipelines_[sm].free_at; }

  // Returns when the data is there, or the store acknowledged.
  Ticks access(const Operation& operation, const Record& record, const Chunk& chunk, Requester who, Account& account,
               Ticks now);

 private:
  Ticks access_shared(const Operation& operation, const Record& record, const Chunk& chunk);
  Ticks access_bulk(const Operation& operation, const Record& record);
  Ticks load(const Operation& operation, const Coalesced& request, std::uint64_t stream);
  Ticks store(const Operation& operation, const Coalesced& request);
  Ticks atomic(const Operation& operation, const Coalesced& request);
  Ticks prefetch(const Operation& operation, const Coalesced& request);

  // Holds the pipeline for the request, and calls visit(line, index) as each line leaves the tag stage.
  template <typename Visit>
  Ticks for_each_line(const Coalesced& request, bool write, Visit visit);
  L1Cache* cache_for_load(const Operation& operation);
  void report(std::uint64_t line, SectorMask sectors, bool write, Ticks start,
              const std::array<Ticks, kResources>& waits_before, Ticks done) const;

  const Config& config_;
  Ledger& ledger_;
  const Observers& observers_;
  L2Cache l2_;
  Crossbar crossbar_;
  std::optional<L1Cache> l1_;
  std::optional<L1Cache> read_only_;
  Coalescer coalescer_;
  SharedBanks shared_banks_;
  std::vector<Resource> pipelines_;
  Preloader preloader_;
  Trip trip_;
  std::uint64_t transactions_ = 0;

  unsigned line_shift_;
  Ticks request_time_;
  Ticks line_time_;
  Ticks sector_time_;
  Ticks l1_latency_;
  Ticks shared_latency_;
  Bytes local_row_bytes_ = 0;
  Bytes local_warp_bytes_;
};

}  // namespace warpline
