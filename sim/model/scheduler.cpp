#include "sim/model/scheduler.h"

#include <algorithm>

#include "sim/base/error.h"

namespace warpline {
namespace {

// The pipeline takes instructions while it is at most this far behind. Fewer events, and the same order.
constexpr Ticks kLookahead = 8 * kCycle;
constexpr std::uint64_t kRecordsBetweenProgress = 1U << 15U;

std::vector<Operation> operations_of(const Kernel& kernel) {
  std::vector<Operation> operations;
  for (const Site& site : kernel.sites()) {
    operations.push_back(
        {site.kind, site.space, site.level, site.priority, std::max<std::uint16_t>(site.width, 1), site.l2_fetch});
  }
  return operations;
}

std::size_t places_needed(const Kernel& kernel, const Config& config, const Occupancy& occupancy) {
  const std::uint64_t all = std::uint64_t{config.sm.count} * occupancy.blocks_per_sm;
  return config.sm.placement == Placement::RoundRobin ? std::min(all, kernel.block_count()) : all;
}

}  // namespace

Scheduler::Scheduler(const Kernel& kernel, const Config& config, const Occupancy& occupancy, MemorySystem& memory,
                     Ledger& ledger, const Observers& observers, const ProgressCallback& progress, Ticks start)
    : kernel_(kernel),
      config_(config),
      memory_(memory),
      ledger_(ledger),
      observers_(observers),
      progress_(progress),
      operations_(operations_of(kernel)),
      warps_per_block_(kernel.launch().warps_per_block()),
      order_(kernel, config.sm, occupancy.blocks_per_sm),
      places_(places_needed(kernel, config, occupancy)),
      warps_(places_.size() * warps_per_block_),
      sms_(config.sm.count),
      issue_ports_(std::size_t{config.sm.count} * config.sm.schedulers),
      wheel_(warps_.size() + sms_.size() + places_.size() + 1, start / kCycle),
      instruction_time_(ticks(config.sm.instruction_latency)),
      issue_time_(ticks(config.sm.issue_interval)),
      code_ready_(start + ticks(std::min(config.gpu.code_latency, config.gpu.launch_latency))),
      now_(start),
      end_(code_ready_),
      next_progress_(kRecordsBetweenProgress) {
  // A grid with fewer blocks than SMs is spread over all clusters. Each further wave starts at some other SM.
  const std::size_t across = std::min(places_.size(), sms_.size());
  for (std::uint32_t id = 0; id < warps_.size(); ++id) {
    const std::uint32_t place = id / warps_per_block_;
    places_[place].sm = static_cast<std::uint32_t>(
        (place % across * sms_.size() / across + pick(scramble(place / across), config.sm.count)) % sms_.size());
    warps_[id].place = place;
    warps_[id].who = {places_[place].sm, place / config.sm.count * warps_per_block_ + id % warps_per_block_};
    warps_[id].port = places_[place].sm * config.sm.schedulers + warps_[id].who.slot % config.sm.schedulers;
  }
}

Ticks Scheduler::run() {
  const auto first_sm = static_cast<std::uint32_t>(warps_.size());
  const auto first_place = static_cast<std::uint32_t>(first_sm + sms_.size());
  for (std::uint32_t place = 0; place < places_.size(); ++place) start_block(place);

  std::uint64_t epoch = now_ / kSettleInterval;
  for (std::uint32_t sleeper = wheel_.pop(); sleeper != kNobody; sleeper = wheel_.pop()) {
    if (std::exchange(now_, wheel_.cycle() * kCycle) != wheel_.cycle() * kCycle) look_ahead();
    if (now_ / kSettleInterval != epoch) {
      epoch = now_ / kSettleInterval;
      memory_.settle(now_);
    }
    if (sleeper < first_sm) {
      wake(sleeper);
    } else if (sleeper < first_place) {
      serve_queue(sleeper - first_sm);
    } else if (sleeper < first_place + places_.size()) {
      offer_place(sleeper - first_place);
    } else {
      dispatch_round();
    }
    if (records_ >= next_progress_) report_progress();
  }
  return end_;
}

// The state of thousands of warps and caches is far larger than the host's cache. Asking for it a cycle or two before
// it is needed lets the host's misses overlap.
void Scheduler::look_ahead() {
  const auto for_each_warp_due = [this](std::uint64_t cycles_ahead, auto visit) {
    wheel_.for_each_due(wheel_.cycle() + cycles_ahead, [&](std::uint32_t sleeper) {
      const std::size_t sm = sleeper - warps_.size();
      if (sleeper < warps_.size()) return visit(warps_[sleeper], false);
      if (sm < sms_.size()) visit(warps_[sms_[sm].first_waiting], true);
    });
  };
  for_each_warp_due(2, [](const Warp& warp, bool /*queued*/) {
    host_prefetch(&warp);
    host_prefetch(&warp.loads);
  });
  memory_.preload();
  for_each_warp_due(1, [this](const Warp& warp, bool queued) {
    if (warp.is_access && !queued && sms_[warp.who.sm].first_waiting != kNobody) return;
    host_prefetch(warp.record);
    if (warp.record != warp.end) host_prefetch(warp.record + 1);
    host_prefetch(&warp.chunk);
    warp.loads.preload();
    if (warp.is_global) memory_.expect(warp.who.sm, warp.address, warp.is_write);
  });
}

void Scheduler::report_progress() {
  next_progress_ = records_ + kRecordsBetweenProgress;
  if (progress_) progress_({kernel_.launch(), blocks_done_, kernel_.block_count(), records_, kernel_});
}

void Scheduler::offer_place(std::uint32_t place) {
  if (free_places_.empty()) {
    sleep(static_cast<std::uint32_t>(warps_.size() + sms_.size() + places_.size()),
          now_ + ticks(config_.gpu.dispatch_round));
  }
  free_places_.push_back(place);
}

// Neighbouring blocks therefore tend to share a cluster, and with it an L2 partition.
void Scheduler::dispatch_round() {
  std::ranges::sort(free_places_, {}, [this](std::uint32_t place) { return std::pair(places_[place].sm, place); });
  for (const std::uint32_t place : free_places_) start_block(place);
  free_places_.clear();
}

void Scheduler::start_block(std::uint32_t place_index) {
  const std::uint32_t sm = places_[place_index].sm;
  const std::optional<std::uint64_t> block = order_.next(sm);
  if (!block) return;
  Place& place = places_[place_index];
  if (!place.cursor) place.cursor = kernel_.cursor();
  place.cursor->start(*block);
  place.block = *block;
  place.barriers.start(warps_per_block_);

  const Ticks dispatched = std::max(code_ready_, dispatcher_.book(now_, ticks(config_.gpu.block_interval)));
  const auto spread = static_cast<std::uint32_t>(config_.sm.start_spread) + 1;
  const Ticks warp_interval = ticks(config_.sm.warp_interval);
  for (std::uint32_t id = place_index * warps_per_block_; id < (place_index + 1) * warps_per_block_; ++id) {
    Warp& warp = warps_[id];
    warp.record = warp.end = nullptr;
    warp.writes_done = warp.copies_done = 0;
    warp.loads.clear();
    warp.shared_loads.clear();
    warp.copy_groups.clear();
    const Ticks delay = pick(scramble(*block * kMaxLanes + id), spread) * kCycle;
    prepare(id, sms_[sm].warp_starts.book(dispatched, warp_interval) + delay);
    sleep(id, warp.ready);
  }
}

void Scheduler::refill(std::uint32_t id) {
  Warp& warp = warps_[id];
  if (!places_[warp.place].cursor->next(id - warp.place * warps_per_block_, warp.chunk) || warp.chunk.records.empty()) {
    warp.record = warp.end = nullptr;
    return;
  }
  warp.record = warp.chunk.records.data();
  warp.end = warp.record + warp.chunk.records.size();
}

// Works out when the warp's next record can issue, given that it may run from `earliest`.
inline void Scheduler::prepare(std::uint32_t id, Ticks earliest) {
  Warp& warp = warps_[id];
  if (warp.record == warp.end) refill(id);
  warp.ready = earliest;
  warp.is_access = warp.is_global = false;
  if (warp.record == nullptr) return;
  const Record& record = *warp.record;
  if (record.site >= operations_.size()) fail("a record names site {}, which its kernel does not have", record.site);
  const Operation& operation = operations_[record.site];
  warp.is_access = operation.kind <= Kind::BulkStore;
  warp.is_write = operation.kind >= Kind::Store && operation.kind <= Kind::Reduction;
  warp.is_global = has_lanes(operation.kind) && operation.space == Space::Global && record.mask != 0;
  warp.address = !warp.is_global                   ? record.base
                 : record.layout == Layout::Listed ? warp.chunk.addresses[record.operand]
                                                   : record.affine_address(std::countr_zero(record.mask));
  if (record.continues) return;

  const Ticks data = std::max(warp.loads.arrival(record.wait_memory), warp.shared_loads.arrival(record.wait_shared));
  // A latency runs from issue to use, so it covers the first instruction after the wait.
  const std::uint64_t instructions = std::uint64_t{record.before} + record.after + 1;
  warp.ready = std::max(earliest + (instructions - 1) * instruction_time_ + issue_time_,
                        data + (std::max(record.after, 1U) - 1) * instruction_time_);
  Resource& port = issue_ports_[warp.port];
  port.book(now_, instructions * issue_time_);
  warp.ready = std::max(warp.ready, port.free_at);
}

inline void Scheduler::wake(std::uint32_t id) {
  Warp& warp = warps_[id];
  Sm& sm = sms_[warp.who.sm];
  const Ticks free_at = memory_.free_at(warp.who.sm);
  if (!warp.is_access || (sm.first_waiting == kNobody && free_at <= now_ + kLookahead)) return issue(id);
  warp.behind = kNobody;
  if (sm.first_waiting == kNobody) {
    sm.first_waiting = id;
    sleep(static_cast<std::uint32_t>(warps_.size()) + warp.who.sm, free_at);
  } else {
    warps_[sm.last_waiting].behind = id;
  }
  sm.last_waiting = id;
}

void Scheduler::serve_queue(std::uint32_t sm_index) {
  Sm& sm = sms_[sm_index];
  while (sm.first_waiting != kNobody && memory_.free_at(sm_index) <= now_ + kLookahead) {
    const std::uint32_t id = sm.first_waiting;
    sm.first_waiting = warps_[id].behind;
    issue(id);
  }
  if (sm.first_waiting != kNobody) {
    sleep(static_cast<std::uint32_t>(warps_.size()) + sm_index, memory_.free_at(sm_index));
  }
}

void Scheduler::issue(std::uint32_t id) {
  Warp& warp = warps_[id];
  if (warp.record == nullptr) return end_warp(id);
  if (!warp.is_access) return synchronize(id, operations_[warp.record->site]);
  // The warp went on running while its access stood in the queue, so those that follow it closely stand behind it.
  for (std::uint32_t burst = 1;; ++burst) {
    access_memory(warp, operations_[warp.record->site]);
    ++warp.record;
    prepare(id, burst < config_.sm.burst ? warp.ready : std::max(warp.ready, now_));
    if (!warp.is_access || warp.ready >= now_ + kCycle) break;
    if (!warp.record->continues && burst >= config_.sm.burst) break;
  }
  sleep(id, warp.ready);
}

inline void Scheduler::access_memory(Warp& warp, const Operation& operation) {
  const Record& record = *warp.record;
  ++records_;
  const bool is_idle = has_lanes(operation.kind) && record.mask == 0;
  Account& account = ledger_.account(record.site, warp.address);
  account.counters.instructions += std::uint64_t{record.before} + record.after + (record.continues ? 0 : 1);

  Ticks done = now_;
  if (!is_idle) {
    const Ticks start = std::max(now_, memory_.free_at(warp.who.sm));
    pipeline_waits_ += start - std::min(start, warp.ready);
    ++accesses_;
    done = memory_.access(operation, record, warp.chunk, warp.who, account, now_);
    for (Observer* observer : observers_) {
      observer->request({warp.who.sm, places_[warp.place].block, warp.who.slot % warps_per_block_, record, warp.chunk,
                         cycles(std::min(start, warp.ready)), cycles(start), cycles(done)});
    }
  }
  if (returns_data(operation.kind) && operation.space == Space::Shared) {
    warp.shared_loads.add(done);
  } else if (returns_data(operation.kind)) {
    warp.loads.add(done);
  } else if (operation.kind == Kind::AsyncCopy || is_bulk(operation.kind)) {
    warp.copies_done = std::max(warp.copies_done, done);
  } else {
    warp.writes_done = std::max(warp.writes_done, done);
  }
}

void Scheduler::synchronize(std::uint32_t id, const Operation& operation) {
  Warp& warp = warps_[id];
  const Record& record = *warp.record;
  // A barrier also waits for the copies that no group holds.
  if (operation.kind == Kind::Barrier && warp.copies_done > now_) {
    return sleep(id, std::exchange(warp.copies_done, 0));
  }
  ++records_;
  Counters& counters = ledger_.account(record.site, 0).counters;
  counters.instructions += std::uint64_t{record.before} + record.after + 1;
  ++warp.record;

  Ticks resume = now_;
  switch (operation.kind) {
    case Kind::CommitCopies:
      warp.copy_groups.add(std::exchange(warp.copies_done, 0));
      break;
    case Kind::WaitCopies:
      resume = std::max(now_, warp.copy_groups.arrival(std::uint64_t{record.operand} + 1));
      if (record.operand == 0) resume = std::max(resume, warp.copies_done);
      break;
    case Kind::Fence:
      resume = std::max(now_, warp.writes_done);
      break;
    case Kind::InvalidateL1:
      memory_.invalidate_l1(warp.who.sm, now_);
      break;
    case Kind::Barrier:
    case Kind::BarrierArrive:
      places_[warp.place].barriers.arrive(id, record.base, divide_rounding_up(record.operand, config_.sm.warp_size),
                                          operation.kind == Kind::Barrier, released_);
      release_warps();
      if (operation.kind == Kind::Barrier) return;
      break;
    case Kind::Exit:
      // Lanes may leave apart, so the warp goes on if more follows.
      if (warp.record == warp.end) refill(id);
      if (warp.record == nullptr) return end_warp(id);
      break;
    default:
      ++counters.unmodelled_requests;
  }
  prepare(id, resume);
  sleep(id, warp.ready);
}

void Scheduler::release_warps() {
  for (const std::uint32_t id : released_) {
    prepare(id, now_ + ticks(config_.sm.barrier_latency));
    sleep(id, warps_[id].ready);
  }
  released_.clear();
}

void Scheduler::end_warp(std::uint32_t id) {
  const Warp& warp = warps_[id];
  Place& place = places_[warp.place];
  // Its registers stay taken until its loads are back.
  place.finished = std::max({place.finished, now_, warp.loads.arrival(1), warp.copies_done});
  end_ = std::max({end_, place.finished, warp.writes_done, warp.copy_groups.arrival(1)});
  place.barriers.leave(id, released_);
  release_warps();
  if (place.barriers.running() > 0) return;
  ++blocks_done_;
  ++records_;
  if (order_.has_more(warp.who.sm)) {
    sleep(static_cast<std::uint32_t>(warps_.size() + sms_.size()) + warp.place,
          place.finished + ticks(config_.sm.block_latency));
  }
}

void Scheduler::summarize(KernelResult& result, std::array<Ticks, kResources>& busiest) const {
  busiest[static_cast<std::size_t>(Limit::Issue)] = std::ranges::max(issue_ports_, {}, &Resource::busy).busy;
  Ticks& starts = busiest[static_cast<std::size_t>(Limit::BlockRate)] = dispatcher_.busy;
  for (const Sm& sm : sms_) starts = std::max(starts, sm.warp_starts.busy);
  if (accesses_ > 0) {
    result.mean_wait[static_cast<std::size_t>(Limit::L1)] += cycles(pipeline_waits_) / static_cast<double>(accesses_);
  }
  std::uint64_t deadlocks = 0;
  for (const Place& place : places_) deadlocks += place.barriers.deadlocks();
  if (deadlocks > 0) {
    result.notes.push_back(fmt::format(
        "{} times all the warps of a block waited at barriers that none could complete, and were let through; the "
        "trace may lack some arrivals.",
        format_count(deadlocks)));
  }
}

}  // namespace warpline
