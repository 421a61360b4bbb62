#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/model/sm/constant_cache.h"
#include "sim/model/sm/copy_engine.h"
#include "sim/model/sm/kernel_plan.h"
#include "sim/model/sm/l1_cache.h"

namespace warpline {

// What all SMs' pipelines have in common, for one size of L1.
struct PipelinePlan {
  PipelinePlan(const Config& config, Bytes l1_size);

  const Config& config;
  Slicing slicing;
  CacheMap l2;
  L1Plan l1;
  std::optional<L1Plan> read_only;
  Ticks request_time;
  Ticks line_time;
  Ticks sector_time;
  Ticks shared_latency;
  Ticks remote_latency;
  Ticks remote_sector_time;
  Bytes local_row_bytes;
  std::uint64_t local_frame_rows;
};

// An SM's load-store pipeline, with its caches and its port. It takes one warp instruction at a time, in order of time.
class Pipeline {
 public:
  Pipeline(const PipelinePlan& plan, std::uint32_t sm, Arena& arena);

  void start_kernel(std::uint32_t warps_per_sm, bool is_observed);

  // When it can take another instruction, unless it is stalled until the replies come.
  Ticks free_at() const { return stage_.free_at; }
  bool is_stalled() const { return is_stalled_; }

  // Returns when the data is there, or the store acknowledged, but for the tickets that it adds to awaited().
  Ticks access(const Operation& operation, const Record& record, const Chunk& chunk, std::uint32_t warp,
               Account& account, Ticks now);

  // The same for an asynchronous copy whose shared side is known.
  Ticks copy(const Operation& operation, const Record& from, const Record& to, const Chunk& chunk, std::uint32_t warp,
             Account& account, Ticks now);

  // A copy engine's request, past L1. Returns when it has left the SM, and adds its ticket to awaited().
  Ticks send_piece(const Operation& operation, const Copy& copy, const CopyPiece& piece, Account& account, Ticks now,
                   Ticks start);

  // For a tensor core, which reads shared memory in whole rows of its banks. Returns when that is done.
  Ticks occupy_banks(Bytes bytes, Ticks now);

  // A warp's arrival at its block's barrier takes half a turn.
  void pass_barrier(Ticks now) { stage_.book(now, plan_.request_time / 2); }

  // Shuffles cross the banks of shared memory, and so take this time from accesses.
  void shuffle(Ticks time, Ticks now) { stage_.book(now, time); }

  // For the sectors of a multicast that another SM asked for.
  void receive_multicast(std::uint32_t sectors, Ticks now) { port_.book_for_copy(sectors, now); }

  void invalidate_l1(Ticks now);
  void flush(Ticks now);

  // Reads the replies to the last window's requests. Their tickets stay until `start_window`.
  void collect();
  void start_window(Worker& worker);
  std::span<const Ticket> awaited() const { return {awaited_.begin(), awaited_.end()}; }

  unsigned line_shift() const { return plan_.l1.line_shift; }
  const Port& port() const { return port_; }
  const L1Cache& l1() const { return l1_; }
  EventLog& log() { return log_; }
  const EventLog& log() const { return log_; }

  Ticks busy() const { return stage_.busy; }
  Ticks constant_cache_busy() const { return constants_.busy(); }
  Ticks busiest_link() const { return std::max(port_.busiest(), remote_link_.busy); }
  const Waits& waits() const { return waits_; }
  std::uint64_t transactions() const { return transactions_; }
  std::uint64_t sectors_copied_twice() const { return sectors_copied_twice_; }

 private:
  // One instruction, on its way through.
  struct Job {
    const Operation& operation;
    Account& account;
    Ticks now;
    LineRequest request;  // for the line in hand
  };

  LineRequest own_request() const { return {.from = {.sm = sm_, .cluster = cluster_}}; }
  Ticks access_shared(const Job& job, const Record& record, const Chunk& chunk);
  Job job_for(const Operation& operation, const Record& record, std::uint32_t warp, Account& account, Ticks now) const;
  LocalFrames frames_of(std::uint32_t warp) const;
  Ticks load_constant(const Job& job, const Record& record, const Chunk& chunk);
  Ticks cross_to_other_sm(std::uint32_t sectors, Ticks now);
  Ticks access_remote(const Job& job, const Record& record, const Chunk& chunk);
  Ticks load(Job& job, const Coalesced& lines);
  static void count_load(const Job& job, const Footprint& footprint, std::uint32_t sectors, std::uint32_t hits);
  Ticks store(Job& job, const Coalesced& lines);
  Ticks atomic(Job& job, const Coalesced& lines);
  Ticks prefetch(Job& job, const Coalesced& lines);

  // Holds the pipeline for the instruction, and calls visit(trip, set) as each line leaves the tag stage. The sets are
  // those of `cache`.
  template <typename Visit>
  Ticks for_each_line(Job& job, const Coalesced& lines, const L1Cache& cache, Visit visit);
  template <typename Visit>
  Ticks transact(const Job& job, Ticks start, Visit visit);
  void log_transaction(const Job& job, Ticks start, const Waits& waits, Arrival arrival, std::size_t first_sent);
  L1Cache* cache_for_load(const Operation& operation);

  const PipelinePlan& plan_;
  Worker* worker_ = nullptr;
  std::uint16_t sm_;
  std::uint16_t cluster_;
  bool is_stalled_ = false;
  Resource stage_;
  Resource remote_link_;
  Batch<Ticket> awaited_;
  std::uint64_t transactions_ = 0;
  std::uint64_t sectors_copied_twice_ = 0;
  Waits waits_{};
  std::uint32_t warps_ = 0;
  Port port_;
  EventLog log_;
  L1Cache l1_;
  std::optional<L1Cache> read_only_;
  ConstantCache constants_;
};

}  // namespace warpline
