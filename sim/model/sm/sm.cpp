// Windows, blocks and replies. A warp's instructions are in sm_issue.cpp, the choice among warps in sm_scheduling.cpp,
// and what goes on beside them in sm_copies.cpp and sm_signals.cpp.
#include "sim/model/sm/sm.h"

#include <algorithm>

namespace warpline {

Sm::Sm(const PipelinePlan& plan, std::uint32_t number, Arena& arena)
    : number_(number), pipeline_(plan, number, arena) {}

void Sm::start_kernel(const KernelPlan& plan, std::span<const std::uint32_t> places) {
  plan_ = &plan;
  pipeline_.start_kernel(plan.warps_per_sm, plan.is_observed);
  places_ = std::vector<Place>(places.size());
  warps_.resize(places.size() * plan.warps_per_block);
  for (std::uint32_t id = 0; id < warps_.size(); ++id) {
    Warp& warp = warps_[id];
    warp.place = static_cast<std::uint16_t>(id / plan.warps_per_block);
    places_[warp.place].number = places[warp.place];
  }
  waiting_.restart(warps_.size(), std::min(plan.keys.queues, plan.keys.schedulers), plan.keys.queue_entries);
  if (plan.keys.scheduler != WarpScheduling::FirstCome)
    picker_ = std::make_unique<WarpPicker>(plan.keys.scheduler, plan.keys.schedulers);
  if (plan.keys.active_warps != 0) limit_ = std::make_unique<WarpLimit>(plan.keys.active_warps);
  alarms_.assign(warps_.size() + 1, kNever);
  schedulers_.assign(plan.keys.schedulers,
                     {.claims = std::vector<Claim>(divide_rounding_up(warps_.size(), plan.keys.schedulers))});
  warp_starts_ = barrier_unit_ = {};
  warps_started_ = blocks_started_ = 0;
  code_.start_kernel(plan.config, plan.kernel);
  end_ = pipeline_waits_ = accesses_ = 0;
  if (!plan.is_async) return;
  async_ = std::make_unique<AsyncUnits>(AsyncUnits{{plan.config.copy, plan.config.l1.line_size}});
  async_->warps.resize(warps_.size());
  async_->blocks.resize(places_.size());
  async_->tensor_cores.resize(plan.keys.schedulers);
}

void Sm::finish_kernel() {
  places_.clear();
  warps_.clear();
  async_.reset();
}

void Sm::preload() const { host_prefetch_all(std::span(this, 1)); }

void Sm::preload_lists() const {
  host_prefetch_all(std::span(open_accesses_.begin(), open_accesses_.end()));
  host_prefetch_all(std::span(alarms_));
  host_prefetch_all(pipeline_.awaited());
  host_prefetch(awaiting_data_.data());
  for (const Scheduler& scheduler : schedulers_) host_prefetch(&scheduler);
  pipeline_.port().preload();
}

void Sm::sleep(std::uint32_t sleeper, Ticks until) {
  const std::uint64_t cycle = std::max(until, now_) / kCycle;
  if (cycle < worker_->window.end)
    return worker_->wheel.add(sleeper, static_cast<std::uint32_t>(cycle - worker_->window.start));
  alarms_[sleeper] = cycle;
  next_cycle_ = std::min(next_cycle_, cycle);
}

void Sm::fill_wheel() {
  const Window window = worker_->window;
  if (worker_->due_warps.size() < alarms_.size()) worker_->due_warps.resize(alarms_.size());
  std::span<std::uint32_t> due(worker_->due_warps.data(), alarms_.size());
  std::size_t count = 0;
  std::uint64_t next_cycle = kNever;
  for (std::uint32_t sleeper = 0; sleeper < alarms_.size(); ++sleeper) {
    const bool is_due = alarms_[sleeper] < window.end;
    due[count] = sleeper;
    count += is_due ? 1 : 0;
    next_cycle = std::min(next_cycle, is_due ? kNever : alarms_[sleeper]);
  }
  next_cycle_ = next_cycle;
  due = due.first(count);
  worker_->wheel.start(alarms_.size() + starts_.size());
  for (const std::uint32_t sleeper : due) {
    if (sleeper < warps_.size()) preload_warp(sleeper);
    worker_->wheel.add(sleeper, static_cast<std::uint32_t>(
                                    std::max(std::exchange(alarms_[sleeper], kNever), window.start) - window.start));
  }
  for (std::uint32_t index = 0; index < starts_.size(); ++index) {
    worker_->wheel.add(static_cast<std::uint32_t>(alarms_.size()) + index,
                       static_cast<std::uint32_t>(std::max(starts_[index].cycle, window.start) - window.start));
  }
  if (!due.empty() && due.back() == pipeline_sleeper()) due = due.first(count - 1);
  for (const std::uint32_t id : due) preload_record(id);
}

inline void Sm::end_window() {
  const std::size_t sent = pipeline_.port().sent().size();
  worker_->delivery->posted += sent;
  has_replies_ = sent > 0;
}

std::uint64_t Sm::run_window(Worker& worker) {
  collect(worker);
  pipeline_.start_window(worker);
  fill_wheel();
  if (async_) set_async_alarm();
  TimingWheel& wheel = worker_->wheel;
  for (std::uint32_t sleeper = wheel.pop(); sleeper != kNobody; sleeper = wheel.pop()) {
    now_ = (worker_->window.start + wheel.cycle()) * kCycle;
    if (sleeper < pipeline_sleeper()) {
      wake(sleeper);
    } else if (sleeper == pipeline_sleeper()) {
      serve_queue();
    } else if (sleeper - alarms_.size() < starts_.size()) {
      start_block(starts_[sleeper - alarms_.size()]);
    } else {
      wake_async();
    }
  }
  starts_.clear();
  end_window();
  return has_replies_ ? 0 : next_cycle_;
}

void Sm::flush(Worker& worker) {
  worker_ = &worker;
  pipeline_.start_window(worker);
  pipeline_.flush(worker_->window.start * kCycle);
  end_window();
}

void Sm::start_block(const BlockStart& start) {
  Place& place = places_[start.place];
  if (!place.cursor) place.cursor = plan_->kernel.cursor();
  place.cursor->start(start.block);
  place.block = start.block;
  place.first_birth = warps_started_;
  warps_started_ += plan_->warps_per_block;
  place.barriers.start(plan_->warps_per_block);
  if (async_) start_async_block(start);

  // A block that would start on the same scheduler as the one before it starts on the next, so that work which only
  // first warps do is spread.
  const std::uint32_t schedulers = plan_->keys.schedulers;
  const std::uint32_t rotation = plan_->warps_per_block % schedulers == 0 ? blocks_started_++ % schedulers : 0;
  const auto spread = static_cast<std::uint32_t>(plan_->keys.start_spread) + 1;
  const Ticks warp_interval = ticks(plan_->keys.warp_interval);
  for (std::uint32_t index = 0; index < plan_->warps_per_block; ++index) {
    const std::uint32_t id = start.place * plan_->warps_per_block + index;
    Warp& warp = warps_[id];
    warp.scheduler = static_cast<std::uint8_t>((id + rotation) % schedulers);
    warp.record = warp.end = nullptr;
    warp.writes_done = warp.copies_done = 0;
    warp.loads.clear();
    warp.shared_loads.clear();
    warp.copy_groups.clear();
    if (limit_) limit_->enter(id, birth_of(id));
    const Ticks delay =
        pick(scramble(start.block * kMaxLanes + std::uint64_t{place.number} * plan_->warps_per_block + index), spread) *
        kCycle;
    prepare(id, warp_starts_.book(start.first_instruction, warp_interval) + delay);
    sleep_until_ready(id);
  }
}

[[gnu::noinline]] void Sm::end_warp(std::uint32_t id) {
  const Warp& warp = warps_[id];
  Place& place = places_[warp.place];
  // Its registers stay taken until its loads are back.
  place.finished = std::max({place.finished, now_, warp.loads.arrival(1), warp.copies_done});
  end_ = std::max(end_, place.finished);
  if (warp.loads.is_open(1) || warp.has_open_copies) {
    open_ends_.push_back(id);
    place.has_open_warps = true;
  }
  step_aside(id);
  if (plan_->has_cluster_barrier) arrive_at_cluster(id, true);
  place.barriers.leave(id, worker_->released_warps);
  release_warps();
  if (place.barriers.running() == 0 && !place.has_open_warps) end_block(warp.place);
}

void Sm::end_block(std::uint32_t place) {
  ++worker_->blocks_done;
  ++worker_->records;
  worker_->offers.push_back({(places_[place].finished + ticks(plan_->keys.block_latency)) / kCycle, number_, place});
}

inline void Sm::close(const OpenAccess& access, Ticks done) {
  Warp& warp = warps_[access.warp];
  end_ = std::max(end_, done);
  if (access.is_timed) worker_->tally.counters_of(access.account).latency_cycles += (done - access.issued) / kCycle;
  if (access.target == OpenAccess::Target::Loads) return warp.loads.close(access.number, done);
  if (access.target == OpenAccess::Target::CopyEngine) return land_burst(access.number, done);
  if (access.target == OpenAccess::Target::Writes) {
    warp.writes_done = std::max(warp.writes_done, done);
    warp.has_open_writes = false;
  } else if (access.number < warp.copy_groups.count()) {
    warp.copy_groups.close(access.number, done);
  } else {
    warp.copies_done = std::max(warp.copies_done, done);
    warp.has_open_copies = false;
  }
}

void Sm::collect(Worker& worker) {
  worker_ = &worker;
  if (!std::exchange(has_replies_, false)) return;
  for (const OpenAccess& access : open_accesses_) preload_warp(access.warp);
  const bool was_stalled = pipeline_.is_stalled();
  pipeline_.collect();
  const std::span<const Ticket> tickets = pipeline_.awaited();
  std::uint32_t next = 0;
  for (const OpenAccess& access : open_accesses_) {
    Ticks done = access.done;
    for (; next < access.last_ticket; ++next) done = std::max(done, pipeline_.port().done_of(tickets[next]));
    close(access, done);
  }
  open_accesses_.clear();
  if (async_) {
    async_->newest_tickets = {};
    send_late_arrivals();
  }

  for (const std::uint32_t id : awaiting_data_) {
    Warp& warp = warps_[id];
    warp.awaits_data = false;
    warp.ready = std::max(warp.ready, warp.loads.arrival(warp.wait_memory) + warp.after_data);
    alarms_[id] = warp.ready / kCycle;
  }
  awaiting_data_.clear();
  if (was_stalled && !(picker_ ? picker_->empty() : waiting_.empty()))
    alarms_[pipeline_sleeper()] = pipeline_.free_at() / kCycle;

  for (const std::uint32_t id : open_ends_) {
    Place& place = places_[warps_[id].place];
    place.finished = std::max({place.finished, warps_[id].loads.arrival(1), warps_[id].copies_done});
  }
  for (const std::uint32_t id : open_ends_) {
    Place& place = places_[warps_[id].place];
    if (std::exchange(place.has_open_warps, false) && place.barriers.running() == 0) end_block(warps_[id].place);
  }
  open_ends_.clear();
}

void Sm::add_to(Statistics& all) const {
  const auto raise = [&](Limit limit, Ticks busy) {
    all.busiest[static_cast<std::size_t>(limit)] = std::max(all.busiest[static_cast<std::size_t>(limit)], busy);
  };
  for (const Scheduler& scheduler : schedulers_) {
    raise(Limit::Issue, scheduler.port.busy);
    for (std::size_t pipe = 0; pipe < kPipes; ++pipe)
      all.pipes[pipe] = std::max(all.pipes[pipe], scheduler.pipes[pipe].busy);
  }
  Ticks& constants = all.pipes[static_cast<std::size_t>(Pipe::Constant)];
  constants = std::max(constants, pipeline_.constant_cache_busy());
  raise(Limit::BlockRate, warp_starts_.busy);
  raise(Limit::L1, pipeline_.busy());
  raise(Limit::Crossbar, pipeline_.busiest_link());
  add_waits(all.waits, pipeline_.waits());
  all.pipeline_waits += pipeline_waits_;
  all.code_fetched = std::max(all.code_fetched, code_.bytes_from_dram());
  all.accesses += accesses_;
  all.transactions += pipeline_.transactions();
  all.sectors_copied_twice += pipeline_.sectors_copied_twice();
  for (const Place& place : places_) all.deadlocks += place.barriers.deadlocks();
  if (!async_) return;
  all.endless_waits += async_->endless_waits;
  all.copy_engine = std::max(all.copy_engine, async_->engine.busy());
  for (const Resource& core : async_->tensor_cores) all.tensor_core = std::max(all.tensor_core, core.busy);
}

}  // namespace warpline
