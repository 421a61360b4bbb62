// A warp's instructions in Sm.
#include <algorithm>

#include "sim/base/error.h"
#include "sim/model/sm/sm.h"

namespace warpline {
namespace {

// Up to this many instructions take their scheduler all at once. More take turns, and an endless loop takes long ones.
constexpr std::uint64_t kShortRun = 16;
constexpr std::uint64_t kTurn = 64;
constexpr std::uint64_t kMostTurns = 1024;

[[noreturn, gnu::noinline]] void fail_on_site(std::uint32_t site) {
  fail("a record names site {}, which its kernel does not have", site);
}

}  // namespace

[[gnu::noinline]] void Sm::refill(std::uint32_t id) {
  Warp& warp = warps_[id];
  if (!places_[warp.place].cursor->next(id - warp.place * plan_->warps_per_block, warp.chunk) ||
      warp.chunk.records.empty()) {
    warp.record = warp.end = nullptr;
    return;
  }
  warp.record = warp.chunk.records.data();
  warp.end = warp.record + warp.chunk.records.size();
}

// The two sides of a copy, and the accesses of a burst, are needed together wherever the input's chunks end. Returns
// whether the warp had more records.
[[gnu::noinline]] bool Sm::append_next_chunk(std::uint32_t id) {
  Warp& warp = warps_[id];
  Chunk& joined = worker_->scratch;
  joined.clear();
  for (const Record* next = warp.record; next != warp.end; ++next) joined.add_copy(*next, warp.chunk);
  refill(id);
  const bool has_more = warp.record != nullptr;
  for (const Record* next = warp.record; next != warp.end; ++next) joined.add_copy(*next, warp.chunk);
  std::swap(warp.chunk, joined);
  warp.record = warp.chunk.records.data();
  warp.end = warp.record + warp.chunk.records.size();
  warp.listed = nullptr;
  return has_more;
}

// Works out when the warp's next record can issue, given that it may run from `earliest`. One that is in the queue
// already has had its scheduler's turn.
void Sm::prepare(std::uint32_t id, Ticks earliest, bool is_queued) {
  Warp& warp = warps_[id];
  if (warp.record == warp.end) refill(id);
  warp.ready = earliest;
  warp.is_access = warp.is_global = warp.is_computing = false;
  if (warp.record == nullptr) return;
  if (warp.record->site >= plan_->operations.size()) fail_on_site(warp.record->site);
  const Operation& operation = plan_->operations[warp.record->site];
  if (operation.kind == Kind::AsyncCopy && warp.record + 1 == warp.end) [[unlikely]]
    append_next_chunk(id);
  const Record& record = *warp.record;
  host_prefetch_ahead(&record, 3);
  warp.is_access = has_lanes(operation.kind);
  warp.is_global = has_lanes(operation.kind) && operation.space == Space::Global && record.mask != 0;
  warp.listed = record.layout == Layout::Listed ? warp.chunk.addresses.data() + record.operand : nullptr;
  warp.address = !warp.is_global          ? record.base
                 : warp.listed != nullptr ? *warp.listed
                                          : record.affine_address(std::countr_zero(record.mask));
  if (record.continues) return;

  const std::uint64_t instructions = std::uint64_t{record.before} + record.after + 1;
  if (code_.may_stall(record.site)) [[unlikely]] {
    warp.meets_new_code = true;
    warp.began = earliest;
  }
  if (instructions > kShortRun && record.mix != 0) [[unlikely]] {
    warp.computed = 0;
    return compute(id);
  }
  const Pace& pace = plan_->pace_of(record);
  const Ticks after = record.after * pace.after;
  if (pace.l1_turns != 0) pipeline_.shuffle(instructions * pace.l1_turns, now_);
  const Ticks scheduled = schedulers_[warp.scheduler].book(now_, instructions, pace);
  warp.ready = earliest + pace.first + record.before * pace.before + after;
  if (!is_queued || warp.ready >= now_ + kCycle) warp.ready = std::max(warp.ready, scheduled);
  if ((record.wait_memory | record.wait_shared | record.after) == 0) return;
  // A latency runs from issue to use, so it covers the first instruction after the wait.
  await_loads(warp, after - std::min(after, plan_->instruction_time));
}

inline void Sm::await_loads(Warp& warp, Ticks after_data) {
  const Record& record = *warp.record;
  warp.after_data = after_data;
  warp.wait_memory = record.wait_memory;
  warp.awaits_data = warp.loads.is_open(record.wait_memory);
  const Ticks from_memory = warp.awaits_data ? 0 : warp.loads.arrival(record.wait_memory);
  const Ticks from_shared = record.wait_shared != 0 ? warp.shared_loads.arrival(record.wait_shared) : 0;
  warp.ready = std::max(warp.ready, std::max(from_memory, from_shared) + after_data);
}

// Takes one turn at a long run of instructions. Other warps get theirs in between, and what follows the wait takes the
// scheduler only once the data is there.
[[gnu::noinline]] void Sm::compute(std::uint32_t id) {
  Warp& warp = warps_[id];
  const Record& record = *warp.record;
  const Pace& pace = plan_->pace_of(record);
  Scheduler& scheduler = schedulers_[warp.scheduler];
  const std::uint64_t precedence = precedence_of(id);
  const std::uint64_t at_wait = record.before + std::uint64_t{1};
  const std::uint64_t all = at_wait + record.after;
  const bool is_after_wait = warp.computed >= at_wait;
  const double longest = scheduler.left_for(precedence, now_) * static_cast<double>(std::max(kTurn, all / kMostTurns));
  const std::uint64_t turn =
      std::min((is_after_wait ? all : at_wait) - warp.computed, static_cast<std::uint64_t>(longest));

  if (pace.l1_turns != 0) pipeline_.shuffle(turn * pace.l1_turns, now_);
  const Ticks each = is_after_wait ? pace.after : pace.before;
  const Ticks covered = warp.computed == at_wait ? std::min(turn * each, plan_->instruction_time) : 0;
  warp.ready = std::max(warp.ready + turn * each - covered, scheduler.book(now_, turn, pace));
  scheduler.claims[id / plan_->keys.schedulers] = {precedence, warp.ready, share_of_time(pace.busiest, each)};
  warp.computed += turn;
  warp.is_computing = warp.computed < all;
  if (warp.computed == at_wait && (record.wait_memory | record.wait_shared) != 0) await_loads(warp, 0);
}

[[gnu::noinline]] void Sm::await_code(std::uint32_t id) {
  Warp& warp = warps_[id];
  const Record& record = *warp.record;
  const Ticks resumed = now_ - std::min(now_, record.after * plan_->pace_of(record).after);
  warp.meets_new_code = false;
  warp.ready = std::max(warp.ready, code_.fetch(record, warp.began, resumed, now_));
}

void Sm::sleep_until_ready(std::uint32_t id) {
  if (!warps_[id].awaits_data) return sleep(id, warps_[id].ready);
  awaiting_data_.add() = id;
}

bool Sm::can_take_access() const {
  // The pipeline takes instructions while it is at most this far behind. Fewer events, and the same order.
  constexpr Ticks kLookahead = 8 * kCycle;
  return !pipeline_.is_stalled() && pipeline_.free_at() <= now_ + kLookahead;
}

// Those that the warp can put into the queue before it needs the data of one of them, or a loop needs its registers.
inline std::uint32_t Sm::accesses_in_burst(std::uint32_t id) {
  const Warp& warp = warps_[id];
  std::uint32_t count = 1;
  for (std::size_t ahead = 1; count < plan_->keys.burst; ++ahead) {
    if (warp.record + ahead == warp.end && !append_next_chunk(id)) break;
    const Record& next = warp.record[ahead];
    const auto waits = [count](std::uint8_t age) { return age != 0 && age <= count; };
    if (next.mask == 0 || next.site == warp.record->site || waits(next.wait_memory) || waits(next.wait_shared) ||
        std::uint64_t{next.before} + next.after > kShortRun || next.site >= plan_->operations.size() ||
        !has_lanes(plan_->operations[next.site].kind))
      break;
    count += next.continues ? 0 : 1;
  }
  return count;
}

void Sm::wake(std::uint32_t id) {
  if (limit_ && limit_->holds_back(birth_of(id))) [[unlikely]]
    return;
  if (warps_[id].is_computing) [[unlikely]] {
    compute(id);
    return sleep_until_ready(id);
  }
  if (warps_[id].meets_new_code) [[unlikely]] {
    await_code(id);
    if (warps_[id].ready >= now_ + kCycle) return sleep(id, warps_[id].ready);
  }
  if (picker_ && warps_[id].is_access) [[unlikely]]
    return offer_to_picker(id);
  if (!warps_[id].is_access || (waiting_.empty() && can_take_access())) return issue(id);
  if (waiting_.empty() && !pipeline_.is_stalled()) sleep(pipeline_sleeper(), pipeline_.free_at());
  waiting_.push(id, warps_[id].scheduler, places_[warps_[id].place].block, accesses_in_burst(id));
}

void Sm::serve_queue() {
  if (picker_) [[unlikely]]
    return serve_picker();
  while (!waiting_.empty() && can_take_access()) {
    const auto [id, has_more] = waiting_.next_turn();
    const bool stays = send_access(id, has_more) && has_more;
    waiting_.end_turn(stays);
    if (stays) continue;
    if (const std::uint32_t later = waiting_.warp_at(2); later != AccessQueues::kNobody) preload_warp(later);
    if (const std::uint32_t soon = waiting_.warp_at(0); soon != AccessQueues::kNobody) preload_record(soon);
    sleep_until_ready(id);
  }
  if (!waiting_.empty() && !pipeline_.is_stalled()) sleep(pipeline_sleeper(), pipeline_.free_at());
}

void Sm::issue(std::uint32_t id) {
  Warp& warp = warps_[id];
  if (warp.record == nullptr) return end_warp(id);
  if (!warp.is_access) return synchronize(id, plan_->operations[warp.record->site]);
  send_access(id, false);
  sleep_until_ready(id);
}

// Returns whether the warp's next access is ready too.
[[gnu::flatten]] bool Sm::send_access(std::uint32_t id, bool has_more_queued) {
  Warp& warp = warps_[id];
  for (;;) {
    access_memory(id, plan_->operations[warp.record->site]);
    ++warp.record;
    // The warp went on running while its access stood in the queue.
    prepare(id, warp.ready, has_more_queued);
    if (!warp.is_access || warp.is_computing || warp.meets_new_code || warp.awaits_data || warp.ready >= now_ + kCycle)
      return false;
    if (!warp.record->continues) return true;
  }
}

[[gnu::noinline]] void Sm::log_access(std::uint32_t id, Ticks start, Ticks done, std::size_t first_ticket) {
  const Warp& warp = warps_[id];
  EventLog& log = pipeline_.log();
  log.add(now_, EventLog::Instruction{places_[warp.place].block,
                                      id % plan_->warps_per_block,
                                      log.chunk.records.size(),
                                      std::min(start, warp.ready),
                                      start,
                                      done,
                                      {first_ticket, pipeline_.awaited().size()}});
  log.chunk.add_copy(*warp.record, warp.chunk);
}

void Sm::access_memory(std::uint32_t id, const Operation& operation) {
  Warp& warp = warps_[id];
  const Record& record = *warp.record;
  ++worker_->records;
  Account& account = worker_->tally.account(record.site, warp.address);
  account.counters.instructions += std::uint64_t{record.before} + record.after + (record.continues ? 0 : 1);

  Ticks done = now_;
  const std::size_t first_ticket = pipeline_.awaited().size();
  if (record.mask != 0) {
    const Ticks start = std::max(now_, pipeline_.free_at());
    pipeline_waits_ += start - std::min(start, warp.ready);
    ++accesses_;
    const Record* const next = &record + 1;
    const bool has_shared_side = operation.kind == Kind::AsyncCopy && next != warp.end && next->continues;
    done = has_shared_side ? pipeline_.copy(operation, record, *next, warp.chunk, id, account, now_)
                           : pipeline_.access(operation, record, warp.chunk, id, account, now_);
    if (pipeline_.log().is_on) [[unlikely]]
      log_access(id, start, done, first_ticket);
  }
  if (returns_data(operation.kind) && operation.space == Space::Shared) return warp.shared_loads.add(done);

  const bool is_open = pipeline_.awaited().size() > first_ticket;
  const bool is_timed = (operation.space == Space::Global || operation.space == Space::Local) &&
                        (returns_data(operation.kind) || operation.kind == Kind::AsyncCopy);
  OpenAccess open{done,
                  now_,
                  0,
                  account.id,
                  static_cast<std::uint32_t>(pipeline_.awaited().size()),
                  static_cast<std::uint16_t>(id),
                  OpenAccess::Target::Loads,
                  is_timed};
  if (returns_data(operation.kind)) {
    open.number = warp.loads.count();
    if (is_open) warp.loads.open_next();
    warp.loads.add(done);
  } else if (operation.kind == Kind::AsyncCopy) {
    open.target = OpenAccess::Target::Copies;
    open.number = warp.copy_groups.count();
    warp.copies_done = std::max(warp.copies_done, done);
    warp.has_open_copies |= is_open;
  } else {
    open.target = OpenAccess::Target::Writes;
    warp.writes_done = std::max(warp.writes_done, done);
    warp.has_open_writes |= is_open;
  }
  end_ = std::max(end_, done);
  if (is_open) {
    open_accesses_.add() = open;
    return;
  }
  if (is_timed) account.counters.latency_cycles += (done - now_) / kCycle;
}

[[gnu::noinline]] void Sm::synchronize(std::uint32_t id, const Operation& operation) {
  Warp& warp = warps_[id];
  const Record& record = *warp.record;
  // A barrier also waits for the copies that no group or barrier object holds.
  const bool bars_copies = operation.kind == Kind::Barrier && !(async_ && async_->warps[id].arrives_later);
  const bool needs_copies = bars_copies || (operation.kind == Kind::WaitCopies && record.operand == 0);
  if ((needs_copies && warp.has_open_copies) || (operation.kind == Kind::Fence && warp.has_open_writes) ||
      (operation.kind == Kind::WaitCopies && warp.copy_groups.is_open(std::uint64_t{record.operand} + 1))) {
    return sleep(id, worker_->window.end * kCycle);
  }
  if (bars_copies && warp.copies_done > now_) return sleep(id, std::exchange(warp.copies_done, 0));
  // The engine cannot say when it will be done, so the warp looks again soon.
  constexpr Ticks kBetweenLooks = 16 * kCycle;
  if (async_ && awaits_engine(id, operation.kind, record.operand)) return sleep(id, now_ + kBetweenLooks);
  ++worker_->records;
  Counters& counters = worker_->tally.account(record.site, uses_copy_engine(operation.kind) ? record.base : 0).counters;
  counters.instructions += std::uint64_t{record.before} + record.after + (record.continues ? 0 : 1);
  ++warp.record;

  Ticks resume = now_;
  switch (operation.kind) {
    case Kind::CommitCopies:
      if (std::exchange(warp.has_open_copies, false)) warp.copy_groups.open_next();
      warp.copy_groups.add(std::exchange(warp.copies_done, 0));
      if (async_) async_->warps[id].commit_copies();
      break;
    case Kind::WaitCopies:
      resume = std::max(
          {now_, warp.copy_groups.arrival(std::uint64_t{record.operand} + 1), needs_copies ? warp.copies_done : 0});
      break;
    case Kind::Fence:
      resume = std::max(now_, warp.writes_done);
      break;
    case Kind::InvalidateL1:
      pipeline_.invalidate_l1(now_);
      break;
    case Kind::Barrier:
    case Kind::BarrierArrive:
      if (operation.kind == Kind::Barrier) step_aside(id);
      pipeline_.pass_barrier(now_);
      barrier_unit_.book(now_, ticks(plan_->keys.barrier_interval));
      places_[warp.place].barriers.arrive(id, record.base, divide_rounding_up(record.operand, plan_->keys.warp_size),
                                          operation.kind == Kind::Barrier, worker_->released_warps);
      release_warps();
      if (operation.kind == Kind::Barrier) return;
      break;
    case Kind::Exit:
      // Lanes may leave apart, so the warp goes on if more follows.
      if (warp.record == warp.end) refill(id);
      if (warp.record == nullptr) return end_warp(id);
      break;
    case Kind::Unmodelled:
      ++counters.unmodelled_requests;
      break;
    default:
      const std::optional<Ticks> goes_on = run_async(id, operation.kind, record, counters);
      if (!goes_on) return;
      resume = *goes_on;
  }
  prepare(id, resume);
  sleep_until_ready(id);
}

void Sm::release_warps() {
  const Ticks latency = ticks(plan_->keys.barrier_latency);
  for (const std::uint32_t id : worker_->released_warps) {
    if (limit_) limit_->enter(id, birth_of(id));
    if (async_ && std::exchange(async_->warps[id].is_waiting, false)) {
      const AsyncUnits::OfWarp& waiter = async_->warps[id];
      worker_->tally.account(waiter.waiting_at, 0).counters.object_wait_cycles +=
          (now_ - waiter.waiting_since) / kCycle;
      prepare(id, now_ + latency);
    } else {
      // A block's barrier holds up the next access, not the arithmetic before that.
      prepare(id, now_);
      warps_[id].ready = std::max(warps_[id].ready, std::max(now_, barrier_unit_.free_at) + latency);
    }
    sleep_until_ready(id);
  }
  worker_->released_warps.clear();
}

}  // namespace warpline
