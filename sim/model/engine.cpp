#include "sim/model/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::uint64_t kRecordsBetweenProgress = 1U << 15U;

// With fewer records or requests than this, a step is done before other threads could have joined in.
constexpr std::uint64_t kLeastSharedWork = 48;

// In cycles: no longer than the shortest round trip beyond an SM, or the time to refill a block's place.
std::uint32_t window_length(const Config& config) {
  double shortest = std::min(config.sm.block_latency, near_dram_latency(config) - config.dram.latency_spread);
  for (const CachePlan& plan : cache_plans(config)) shortest = std::min(shortest, plan.keys.latency);
  return static_cast<std::uint32_t>(std::clamp<double>(shortest, 1, Window::kLongest));
}

}  // namespace

Engine::Engine(const Config& config, Ledger& ledger, const Observers& observers)
    : config_(config),
      ledger_(ledger),
      observers_(observers),
      window_length_(window_length(config)),
      memory_(config),
      announcer_(observers, memory_) {
  use_threads(1);
}

void Engine::use_threads(unsigned jobs) {
  workers_.resize(std::clamp(jobs, 1U, config_.sm.count));
  crew_.emplace(workers_.size());
}

void Engine::seat_sms(const KernelPlan& plan, const Dispatcher& dispatcher, Bytes l1_size) {
  is_wide_ = dispatcher.place_count() >= kLeastSharedWork;
  if (is_wide_) crew_->call_up();
  if (!pipeline_plan_ || pipeline_plan_->l1.size != l1_size) {
    sms_ = std::vector<std::unique_ptr<Sm>>(config_.sm.count);
    arena_ = {};
    pipeline_plan_.emplace(config_, l1_size);
  }
  seats_.clear();
  seat_of_.resize(sms_.size());
  for (std::uint32_t number = 0; number < sms_.size(); ++number) {
    if (dispatcher.places_of(number).empty()) continue;
    if (!sms_[number]) sms_[number] = std::make_unique<Sm>(*pipeline_plan_, number, arena_);
    seat_of_[number] = static_cast<std::uint32_t>(seats_.size());
    seats_.push_back({sms_[number].get(), number});
  }
  next_cycles_.assign(seats_.size(), kNever);
  for_each_worker([](Worker& worker) { worker.is_in_kernel = false; });
  crew_->run(seats_.size(), is_wide_, [&](std::size_t seat, unsigned /*member*/) {
    seats_[seat].sm->start_kernel(plan, dispatcher.places_of(seats_[seat].number));
  });
}

inline Worker& Engine::worker_in_window(unsigned member) {
  std::unique_ptr<Worker>& worker = workers_[member];
  if (!worker) worker = std::make_unique<Worker>(config_, memory_.store_backlogs());
  if (!worker->is_in_kernel) {
    worker->is_in_kernel = true;
    worker->tally.open(ledger_);
    worker->records = worker->blocks_done = 0;
    worker->offers.clear();
    worker->signals.clear();
    worker->open(window_);
  }
  if (worker->window.end != window_.end) worker->open(window_);
  return *worker;
}

inline void Engine::run_seat(std::size_t seat, Worker& worker) {
  std::uint64_t& next_cycle = next_cycles_[seat];
  if (next_cycle < window_.end) {
    if (worker.delivery == nullptr) worker.start_delivery(seats_[seat].number);
    next_cycle = seats_[seat].sm->run_window(worker);
  }
  worker.next_cycle = std::min(worker.next_cycle, next_cycle);
}

void Engine::run_seats_alone() {
  Worker& worker = worker_in_window(0);
  const auto is_due = [&](std::size_t seat) { return seat < seats_.size() && next_cycles_[seat] < window_.end; };
  for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
    if (is_due(seat + 2)) seats_[seat + 2].sm->preload();
    if (is_due(seat + 1)) seats_[seat + 1].sm->preload_lists();
    run_seat(seat, worker);
  }
}

// After a quiet time, such as the wait for a kernel's code, only the number of SMs that wake tells of the work to come.
bool Engine::is_worth_sharing(std::uint64_t work) const {
  if (workers_.size() == 1) return false;
  const auto is_due = [&](std::uint64_t cycle) { return cycle < window_.end; };
  return work >= kLeastSharedWork || work + std::ranges::count_if(next_cycles_, is_due) >= kLeastSharedWork;
}

// Returns how many requests there were.
std::uint64_t Engine::serve() {
  std::uint64_t posted = 0;
  deliveries_.clear();
  for_each_worker([&](Worker& worker) {
    if (worker.window.end != window_.end) return;
    for (Delivery& delivery : std::span(worker.deliveries).first(worker.deliveries_used)) {
      posted += delivery.posted;
      if (delivery.posted > 0) deliveries_.push_back(&delivery);
    }
  });
  std::ranges::sort(deliveries_, {}, &Delivery::first_sm);
  mailboxes_.clear();
  for (Delivery* delivery : deliveries_) mailboxes_.push_back(delivery->mailboxes.data());
  crew_->run(posted > 0 ? memory_.queue_count() : 0, posted >= kLeastSharedWork,
             [this](std::size_t queue, unsigned /*member*/) {
               memory_.serve(static_cast<std::uint32_t>(queue), mailboxes_, window_);
             });
  if (observers_.empty()) return posted;
  for (const auto& [sm, number] : seats_) {
    const std::vector<EventLog::Entry>& entries = sm->pipeline().log().entries;
    if (entries.empty() || entries.front().now < window_.start * kCycle) continue;
    sm->collect(worker_in_window(0));
    announcer_.add(number, sm->pipeline());
  }
  announcer_.announce_added();
  return posted;
}

// These three return the first cycle in which an SM has a signal to read.
std::uint64_t Engine::deliver(Signal signal) {
  signal.at = std::max(signal.at, window_.end * kCycle);
  sms_[signal.sm]->deliver(signal);
  std::uint64_t& next_cycle = next_cycles_[seat_of_[signal.sm]];
  next_cycle = std::min(next_cycle, signal.at / kCycle);
  return signal.at / kCycle;
}

// Replies are collected now, so that the other receivers of a multicast hear of it in time.
std::uint64_t Engine::deliver_signals(bool has_replies) {
  crew_->run(has_replies ? seats_.size() : 0, is_wide_,
             [this](std::size_t seat, unsigned member) { seats_[seat].sm->collect(worker_in_window(member)); });
  std::uint64_t next = kNever;
  for_each_worker([&](Worker& worker) {
    for (const Signal& signal : worker.signals) next = std::min(next, deliver(signal));
    worker.signals.clear();
  });
  return next;
}

std::uint64_t Engine::unblock_warps() {
  std::uint64_t next = kNever;
  for (const auto& [sm, number] : seats_) {
    if (sm->has_blocked_warps()) next = deliver({.type = Signal::Type::Unblock, .sm = number});
  }
  return next;
}

void Engine::run_windows(const Kernel& kernel, Dispatcher& dispatcher, std::uint64_t first_cycle,
                         const ProgressCallback& progress) {
  std::uint64_t started = 0;
  const Dispatcher::Start start_block = [&](std::uint32_t number, const BlockStart& start) {
    sms_[number]->add_block(start);
    next_cycles_[seat_of_[number]] = 0;
    started += kernel.launch().warps_per_block();
  };
  const Crew::Work run_shared = [this](std::size_t seat, unsigned member) {
    Worker& worker = worker_in_window(member);
    if (std::exchange(worker.next_seat, seat + 1) != seat) worker.delivery = nullptr;
    if (next_cycles_[seat] < window_.end) seats_[seat].sm->preload_lists();
    run_seat(seat, worker);
  };
  dispatcher.fill_all_places(first_cycle, start_block);
  window_ = {first_cycle, first_cycle};
  std::uint64_t records = 0;
  std::uint64_t last_work = 0;
  std::uint64_t next_progress = kRecordsBetweenProgress;
  for (std::uint64_t next = first_cycle; next != kNever;) {
    const std::uint64_t start = std::max(next, window_.end);
    if (start * kCycle / kSettleInterval != window_.start * kCycle / kSettleInterval) memory_.settle(start * kCycle);
    window_ = {start, start + window_length_};
    dispatcher.run_until(window_.end, start_block);
    if (is_worth_sharing(last_work + std::exchange(started, 0))) {
      crew_->run(seats_.size(), true, run_shared);
    } else {
      run_seats_alone();
    }

    const std::uint64_t records_before = std::exchange(records, 0);
    std::uint64_t blocks_done = 0;
    next = kNever;
    for_each_worker([&](Worker& worker) {
      for (const Offer& offer : worker.offers) dispatcher.offer(offer);
      if (!worker.offers.empty()) worker.offers.clear();  // a write takes the line from that thread's core
      if (worker.window.end == window_.end) next = std::min(next, worker.next_cycle);
      records += worker.records;
      blocks_done += worker.blocks_done;
    });
    next = std::min(next, dispatcher.next_round());
    memory_.note_progress(records);
    const std::uint64_t posted = serve();
    if (kernel.launch().cluster.count() > 1) next = std::min(next, deliver_signals(posted > 0));
    if (next == kNever) next = unblock_warps();
    // Warps often work in step, with quiet windows between the busy ones.
    last_work = std::max(records - records_before + posted, last_work / 2);
    if (records < next_progress || !progress) continue;
    next_progress = records + kRecordsBetweenProgress;
    progress({kernel.launch(), blocks_done, kernel.block_count(), records, kernel});
  }
}

// Returns when the last of the kernel's data has reached a cache that keeps it.
Ticks Engine::drain(Ticks end) {
  window_ = {divide_rounding_up(end, kCycle), divide_rounding_up(end, kCycle) + 1};
  Worker& worker = worker_in_window(0);
  for_each_worker([&](Worker& each) { each.open(window_); });
  worker.start_delivery(0);
  for (const Seat& seat : seats_) seat.sm->flush(worker);
  serve();
  for (const Seat& seat : seats_) {
    seat.sm->collect(worker);
    const Port& port = seat.sm->pipeline().port();
    for (const Port::Sent& sent : port.sent()) end = std::max(end, port.done_of(sent.ticket));
  }
  end = memory_.flush(end);
  for (std::uint32_t queue = 0; queue < memory_.queue_count(); ++queue) announcer_.announce(memory_.events(queue));
  return end;
}

void Engine::summarize(const Dispatcher& dispatcher, Ticks active, KernelResult& result) {
  Sm::Statistics all;
  all.busiest[static_cast<std::size_t>(Limit::BlockRate)] = dispatcher.busy();
  for (const Seat& seat : seats_) seat.sm->add_to(all);
  for_each_worker([&](const Worker& worker) { ledger_.add(worker.tally); });
  memory_.finish_kernel(ledger_, result, all.busiest, all.waits, active);
  const auto mean = [](Ticks total, std::uint64_t count) {
    return count == 0 ? 0 : cycles(total) / static_cast<double>(count);
  };
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    result.utilization[resource] = share_of_time(all.busiest[resource], active);
    result.mean_wait[resource] = mean(all.waits[resource], all.transactions);
  }
  result.mean_wait[static_cast<std::size_t>(Limit::L1)] += mean(all.pipeline_waits, all.accesses);
  result.code_sectors = all.code_fetched / kSectorBytes;
  result.copy_engine_utilization = share_of_time(all.copy_engine, active);
  for (std::size_t pipe = 0; pipe < kPipes; ++pipe)
    result.pipe_utilization[pipe] = share_of_time(all.pipes[pipe], active);
  result.tensor_core_utilization =
      std::max(share_of_time(all.tensor_core, active), result.pipe_utilization[static_cast<std::size_t>(Pipe::Tensor)]);
  if (all.sectors_copied_twice > 0) {
    result.notes.emplace_back(
        "Its asynchronous copies read some sectors twice, because the two halves go to different sectors of shared "
        "memory. A swizzle, or padding by a multiple of 32 bytes, avoids that.");
  }
  if (all.endless_waits > 0) {
    result.notes.push_back(fmt::format(
        "Some waits on a barrier object or for a cluster could never end, and were cut short ({} in all), so the time "
        "is not to be trusted; the trace may lack some arrivals.",
        format_count(all.endless_waits)));
  }
  if (all.deadlocks > 0) {
    result.notes.push_back(fmt::format(
        "Some barriers could never complete, because every warp of their block was waiting, and were opened ({} in "
        "all); the trace may lack some arrivals.",
        format_count(all.deadlocks)));
  }
}

Ticks Engine::run(const Kernel& kernel, Ticks start, const Allocation& persisting, const ProgressCallback& progress,
                  KernelResult& result) {
  const KernelPlan plan(kernel, config_, result.occupancy, !observers_.empty());
  Dispatcher dispatcher(kernel, config_, result.occupancy, start);
  try {
    memory_.start_kernel(ledger_, plan.is_observed, persisting, kernel.launch());
    seat_sms(plan, dispatcher, result.occupancy.l1_size);
    run_windows(kernel, dispatcher, start / kCycle, progress);
    Ticks end = dispatcher.code_ready();
    for (const Seat& seat : seats_) end = std::max(end, seat.sm->end());
    const Ticks active = drain(end) - dispatcher.code_ready();
    summarize(dispatcher, active, result);
    crew_->run(seats_.size(), is_wide_,
               [&](std::size_t seat, unsigned /*member*/) { seats_[seat].sm->finish_kernel(); });
    return active;
  } catch (...) {
    // The SMs stand in the middle of a window, and their cursors must not outlive the kernel.
    sms_.clear();
    pipeline_plan_.reset();
    throw;
  }
}

}  // namespace warpline
