#pragma once

#include <memory>
#include <vector>

#include "sim/model/sm/access_queues.h"
#include "sim/model/sm/async_units.h"
#include "sim/model/sm/barriers.h"
#include "sim/model/sm/code_fetcher.h"
#include "sim/model/sm/pipeline.h"
#include "sim/model/sm/scheduler.h"
#include "sim/model/sm/scoreboard.h"
#include "sim/model/sm/warp_limit.h"
#include "sim/model/sm/warp_picker.h"

namespace warpline {

struct BlockStart {
  std::uint64_t block = 0;
  std::uint64_t cycle = 0;
  Ticks first_instruction = 0;  // no sooner
  std::uint32_t place = 0;      // among its SM's
  Membership member;
};

// Runs one SM's warps, a window at a time. A warp that needs a reply sleeps until the next window brings its time.
class Sm {
 public:
  Sm(const PipelinePlan& plan, std::uint32_t number, Arena& arena);

  // `places` numbers its places among those of the GPU.
  void start_kernel(const KernelPlan& plan, std::span<const std::uint32_t> places);
  void finish_kernel();

  // It must start in the coming window.
  void add_block(const BlockStart& start) { starts_.push_back(start); }

  // Returns the next cycle in which it has work, or 0 if it waits for replies.
  std::uint64_t run_window(Worker& worker);

  // Takes in the last window's replies, if it has not yet.
  void collect(Worker& worker);

  // Between windows. It must not be due before the next.
  void deliver(const Signal& signal) { async_->signals.push(signal); }

  // Whether a warp waits on a barrier object or for its cluster.
  bool has_blocked_warps() const;

  // Sends L1's dirty lines to L2, in a window of their own.
  void flush(Worker& worker);

  // When its last warp ended and its last store was acknowledged.
  Ticks end() const { return end_; }

  struct Statistics {
    Waits busiest{};
    Waits waits{};
    Ticks pipeline_waits = 0;
    std::uint64_t accesses = 0;
    std::uint64_t transactions = 0;
    std::uint64_t sectors_copied_twice = 0;
    Bytes code_fetched = 0;  // from DRAM, by the SM that fetched most
    std::uint64_t deadlocks = 0;
    std::uint64_t endless_waits = 0;
    Ticks copy_engine = 0;  // the busiest
    Ticks tensor_core = 0;
    std::array<Ticks, kPipes> pipes{};
  };
  void add_to(Statistics& all) const;

  const Pipeline& pipeline() const { return pipeline_; }

  // Ask the host for the SM, and later for its lists. They change nothing.
  void preload() const;
  void preload_lists() const;

 private:
  static constexpr std::uint32_t kNobody = TimingWheel::kNobody;

  struct alignas(64) Warp {
    const Record* record = nullptr;  // the next to issue; null once there is none
    const Record* end = nullptr;
    Ticks ready = 0;
    Address address = 0;              // of the record's first active lane
    const Address* listed = nullptr;  // the record's addresses, if it lists them
    Ticks after_data = 0;             // from the arrival of what the record waits for to its issue
    std::uint16_t place = 0;
    std::uint8_t scheduler = 0;
    std::uint8_t wait_memory = 0;  // the record's
    bool is_access = false;        // whether the record needs the pipeline
    bool is_global = false;
    bool awaits_data = false;   // `ready` lacks a reply's time
    bool is_computing = false;  // it has instructions to run before the record
    bool meets_new_code = false;
    bool has_open_writes = false;
    bool has_open_copies = false;  // that no group holds yet
    Ticks writes_done = 0;
    Scoreboard<32> loads;
    Ticks copies_done = 0;       // of those that no group holds
    std::uint64_t computed = 0;  // of the record's instructions
    Ticks began = 0;             // them, if it meets new code
    Chunk chunk;
    Scoreboard<8> shared_loads;
    Scoreboard<8> copy_groups;
  };

  // Room for one block.
  struct Place {
    std::unique_ptr<BlockCursor> cursor;
    std::uint32_t number = 0;  // among those of the GPU
    std::uint64_t block = 0;
    std::uint64_t first_birth = 0;  // how many warps the SM had started before this block
    Ticks finished = 0;
    bool has_open_warps = false;  // that ended before their replies came
    Barriers barriers;
  };

  // An instruction that awaits replies.
  struct OpenAccess {
    enum class Target : std::uint8_t { Loads, Copies, Writes, CopyEngine };

    Ticks done = 0;  // without them
    Ticks issued = 0;
    std::uint64_t number = 0;  // in its scoreboard, or among the engine's bursts
    std::uint32_t account = 0;
    std::uint32_t last_ticket = 0;  // in the pipeline's awaited()
    std::uint16_t warp = 0;
    Target target = Target::Loads;
    bool is_timed = false;  // its latency is counted
  };

  std::uint32_t pipeline_sleeper() const { return static_cast<std::uint32_t>(warps_.size()); }
  void sleep(std::uint32_t sleeper, Ticks until);
  void sleep_until_ready(std::uint32_t id);
  void fill_wheel();
  void end_window();
  void start_block(const BlockStart& start);
  void wake(std::uint32_t id);
  bool can_take_access() const;
  std::uint32_t accesses_in_burst(std::uint32_t id);
  void serve_queue();
  void issue(std::uint32_t id);
  bool send_access(std::uint32_t id, bool has_more_queued);
  void access_memory(std::uint32_t id, const Operation& operation);
  void log_access(std::uint32_t id, Ticks start, Ticks done, std::size_t first_ticket);
  void synchronize(std::uint32_t id, const Operation& operation);
  void end_warp(std::uint32_t id);
  void end_block(std::uint32_t place);
  void release_warps();
  void prepare(std::uint32_t id, Ticks earliest, bool is_queued = false);
  void await_loads(Warp& warp, Ticks after_data);
  void compute(std::uint32_t id);
  void await_code(std::uint32_t id);
  void refill(std::uint32_t id);
  bool append_next_chunk(std::uint32_t id);
  void preload_warp(std::uint32_t id) const;
  void preload_record(std::uint32_t id) const;
  void close(const OpenAccess& access, Ticks done);

  // In sm_scheduling.cpp.
  std::uint64_t birth_of(std::uint32_t id) const;
  std::uint64_t precedence_of(std::uint32_t id) const;
  void offer_to_picker(std::uint32_t id);
  void serve_picker();
  void step_aside(std::uint32_t id);

  // In sm_copies.cpp.
  void start_copy(std::uint32_t id, const Record& record);
  bool awaits_engine(std::uint32_t id, Kind kind, std::uint32_t may_stay_pending) const;
  void send_burst();
  void log_copy(const Copy& copy, Ticks start, Ticks done);
  void land_burst(std::uint64_t burst, Ticks done);

  // In sm_signals.cpp.
  void start_async_block(const BlockStart& start);
  std::optional<Ticks> run_async(std::uint32_t id, Kind kind, const Record& record, Counters& counters);
  std::optional<Ticks> multiply(std::uint32_t id, const Record& record, Counters& counters);
  void arrive_at_object(std::uint32_t id, Kind kind, const Record& record);
  void arrive_at_cluster(std::uint32_t id, bool has_ended);
  void send_late_arrivals();
  void send_signal(Signal signal, std::uint32_t place, std::uint32_t receivers, Ticks crossing);
  void receive_signal(const Signal& signal);
  void unblock();
  void set_async_alarm();
  void wake_async();

  const KernelPlan* plan_ = nullptr;
  Worker* worker_ = nullptr;  // that runs it in this window
  std::uint32_t number_;
  AccessQueues waiting_;                // for the pipeline
  std::unique_ptr<WarpPicker> picker_;  // in its place, unless warps go in order of arrival
  std::unique_ptr<WarpLimit> limit_;
  bool has_replies_ = false;
  Ticks now_ = 0;
  Ticks end_ = 0;
  std::uint64_t next_cycle_ = kNever;
  Ticks pipeline_waits_ = 0;
  std::uint64_t accesses_ = 0;
  std::vector<Warp> warps_;
  std::vector<std::uint64_t> alarms_;  // for each warp and then the pipeline, its cycle beyond this window
  Batch<OpenAccess> open_accesses_;
  Batch<std::uint32_t> awaiting_data_;    // warps
  std::vector<std::uint32_t> open_ends_;  // warps
  std::vector<BlockStart> starts_;
  std::vector<Scheduler> schedulers_;
  std::uint32_t blocks_started_ = 0;
  std::uint64_t warps_started_ = 0;
  Pipeline pipeline_;
  std::vector<Place> places_;
  Resource warp_starts_;
  Resource barrier_unit_;
  CodeFetcher code_;
  std::unique_ptr<AsyncUnits> async_;
};

// The warps and their tags are far larger than the host's cache. These ask the host for what a warp's next record will
// need, in two steps with other work between them. They change nothing.
inline void Sm::preload_warp(std::uint32_t id) const {
  host_prefetch(&warps_[id]);
  host_prefetch(&warps_[id].loads);
}

inline void Sm::preload_record(std::uint32_t id) const {
  constexpr std::size_t kRecordsAhead = 2;
  constexpr std::size_t kUsualLanes = 32;
  const Warp& warp = warps_[id];
  host_prefetch_bytes<(1 + kRecordsAhead) * sizeof(Record)>(warp.record);
  warp.loads.preload();
  if (!warp.is_global) return;
  pipeline_.l1().preload(pipeline_.l1().set_of(warp.address >> pipeline_.line_shift()), false);
  if (warp.listed != nullptr) host_prefetch_bytes<(kUsualLanes + 1) * sizeof(Address)>(warp.listed);
}

}  // namespace warpline
