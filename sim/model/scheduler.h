#pragma once

#include <memory>
#include <vector>

#include "sim/model/barriers.h"
#include "sim/model/block_order.h"
#include "sim/model/memory_system.h"
#include "sim/model/scoreboard.h"
#include "sim/model/simulator.h"
#include "sim/model/timing_wheel.h"

namespace warpline {

// Runs one kernel: places its blocks, and feeds the memory system its warps' instructions in order of time.
class Scheduler {
 public:
  Scheduler(const Kernel& kernel, const Config& config, const Occupancy& occupancy, MemorySystem& memory,
            Ledger& ledger, const Observers& observers, const ProgressCallback& progress, Ticks start);

  // Returns when the last warp has ended and the last store has been acknowledged.
  Ticks run();

  void summarize(KernelResult& result, std::array<Ticks, kResources>& busiest) const;

 private:
  static constexpr std::uint32_t kNobody = TimingWheel::kNobody;

  struct alignas(64) Warp {
    const Record* record = nullptr;  // the next to issue; null once there is none
    const Record* end = nullptr;
    Ticks ready = 0;
    Requester who{};
    std::uint32_t place = 0;
    std::uint32_t behind = kNobody;  // in the queue for its SM's pipeline
    Address address = 0;             // of the record's first active lane
    std::uint32_t port = 0;
    bool is_access = false;  // whether the record needs the pipeline
    bool is_global = false;
    bool is_write = false;
    Ticks writes_done = 0;
    Scoreboard<32> loads;
    Ticks copies_done = 0;  // of those not yet committed to a group
    Chunk chunk;
    Scoreboard<8> shared_loads;
    Scoreboard<8> copy_groups;
  };

  // Room for one block on an SM.
  struct Place {
    std::unique_ptr<BlockCursor> cursor;
    std::uint32_t sm = 0;
    std::uint64_t block = 0;
    Ticks finished = 0;
    Barriers barriers;
  };

  struct Sm {
    std::uint32_t first_waiting = kNobody;
    std::uint32_t last_waiting = kNobody;
    Resource warp_starts;
  };

  void offer_place(std::uint32_t place);
  void dispatch_round();
  void start_block(std::uint32_t place);
  void wake(std::uint32_t id);
  void serve_queue(std::uint32_t sm);
  void issue(std::uint32_t id);
  void access_memory(Warp& warp, const Operation& operation);
  void synchronize(std::uint32_t id, const Operation& operation);
  void end_warp(std::uint32_t id);
  void release_warps();
  void prepare(std::uint32_t id, Ticks earliest);
  void sleep(std::uint32_t sleeper, Ticks until) { wheel_.add(sleeper, until / kCycle); }
  void look_ahead();
  void refill(std::uint32_t id);
  void report_progress();

  const Kernel& kernel_;
  const Config& config_;
  MemorySystem& memory_;
  Ledger& ledger_;
  const Observers& observers_;
  const ProgressCallback& progress_;
  std::vector<Operation> operations_;
  std::uint32_t warps_per_block_;
  BlockOrder order_;
  std::vector<Place> places_;
  std::vector<Warp> warps_;
  std::vector<Sm> sms_;
  std::vector<Resource> issue_ports_;
  Resource dispatcher_;
  // Its sleepers are the warps, then the SMs' pipelines, then the places, then the dispatcher.
  TimingWheel wheel_;
  std::vector<std::uint32_t> released_;
  std::vector<std::uint32_t> free_places_;  // in this round of the dispatcher

  Ticks instruction_time_;
  Ticks issue_time_;
  Ticks code_ready_;
  Ticks now_;
  Ticks end_;
  Ticks pipeline_waits_ = 0;
  std::uint64_t accesses_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t next_progress_;
  std::uint64_t blocks_done_ = 0;
};

}  // namespace warpline
