#include "sim/model/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::uint64_t kRecordsBetweenProgress = 1U << 15U;

// With fewer records or requests than this, a step is done before other threads could have joined in.
constexpr std::uint64_t kLeastSharedWork = 48;

// More teams than threads let a thread that is done early help another.
constexpr unsigned kTeamsPerThread = 2;

}  // namespace

Engine::Engine(const Config& config, Ledger& ledger, const Observers& observers)
    : config_(config),
      ledger_(ledger),
      observers_(observers),
      window_length_(window_length(config)),
      memory_(config),
      announcer_(observers, memory_) {}

void Engine::use_threads(unsigned jobs) {
  jobs_ = std::clamp(jobs, 1U, config_.sm.count);
  pipeline_plan_.reset();
}

void Engine::seat_sms(const KernelPlan& plan, const Dispatcher& dispatcher, Bytes l1_size) {
  if (!pipeline_plan_ || pipeline_plan_->l1.size != l1_size) {
    seats_ = std::vector<Seat>(config_.sm.count);
    arena_ = {};
    pipeline_plan_.emplace(config_, l1_size);
    teams_ = std::vector<Team>(jobs_ == 1 ? 1 : std::min(jobs_ * kTeamsPerThread, config_.sm.count));
    crew_.emplace(jobs_, std::max<std::size_t>(teams_.size(), memory_.queue_count()));
  }
  for (Team& team : teams_) team.numbers.clear();
  for (std::uint32_t number = 0; number < seats_.size(); ++number) {
    if (dispatcher.places_of(number).empty()) continue;
    Seat& seat = seats_[number];
    seat.team = static_cast<std::uint32_t>(number * teams_.size() / seats_.size());
    Team& team = teams_[seat.team];
    if (!team.shard) team.shard = std::make_unique<Shard>(config_, memory_.queue_count());
    if (!seat.sm) seat.sm = std::make_unique<Sm>(*pipeline_plan_, number, *team.shard, arena_);
    seat.member = static_cast<std::uint32_t>(team.numbers.size());
    team.numbers.push_back(number);
  }
  mailboxes_.assign(memory_.queue_count(), {});
  std::uint64_t places = 0;
  for (Team& team : teams_) {
    for (const std::uint32_t number : team.numbers) places += dispatcher.places_of(number).size();
    for (std::size_t queue = 0; queue < mailboxes_.size() && !team.numbers.empty(); ++queue)
      mailboxes_[queue].push_back(&team.shard->mailboxes[queue]);
  }
  crew_->run(teams_.size(), places >= kLeastSharedWork, [&](std::size_t index) {
    Team& team = teams_[index];
    if (team.numbers.empty()) return;
    team.shard->tally.open(ledger_);
    for (Mailbox& mailbox : team.shard->mailboxes) mailbox.store_backlog = 0;
    team.shard->records = team.shard->blocks_done = 0;
    team.next_cycles.assign(team.numbers.size(), kNever);
    for (const std::uint32_t number : team.numbers) seats_[number].sm->start_kernel(plan, dispatcher.places_of(number));
  });
}

void Engine::run_team(Team& team, Window window) {
  if (team.numbers.empty()) return;
  Shard& shard = *team.shard;
  shard.open(window);
  const auto is_due = [&](std::size_t member) {
    return member < team.numbers.size() && team.next_cycles[member] < window.end;
  };
  for (std::size_t member = 0; member < team.numbers.size(); ++member) {
    std::uint64_t& next_cycle = team.next_cycles[member];
    if (is_due(member + 2)) seats_[team.numbers[member + 2]].sm->preload();
    if (is_due(member + 1)) seats_[team.numbers[member + 1]].sm->preload_lists();
    if (next_cycle < window.end) next_cycle = seats_[team.numbers[member]].sm->run_window();
    shard.next_cycle = std::min(shard.next_cycle, next_cycle);
  }
}

void Engine::serve(Window window, std::uint64_t posted) {
  if (posted > 0) {
    crew_->run(mailboxes_.size(), posted >= kLeastSharedWork,
               [&](std::size_t queue) { memory_.serve(static_cast<std::uint32_t>(queue), mailboxes_[queue], window); });
  }
  if (observers_.empty()) return;
  for_each_sm([&](Sm& sm, std::uint32_t number, const Team& team) {
    const std::vector<EventLog::Entry>& entries = sm.pipeline().log().entries;
    if (entries.empty() || entries.front().now < window.start * kCycle) return;
    sm.collect();
    announcer_.add(number, sm.pipeline(), *team.shard);
  });
  announcer_.announce_added();
}

void Engine::run_windows(const Kernel& kernel, Dispatcher& dispatcher, std::uint64_t first_cycle,
                         const ProgressCallback& progress) {
  std::uint64_t started = 0;
  const Dispatcher::Start start_block = [&](std::uint32_t number, const BlockStart& start) {
    const Seat& seat = seats_[number];
    seat.sm->add_block(start);
    teams_[seat.team].next_cycles[seat.member] = 0;
    started += kernel.launch().warps_per_block();
  };
  dispatcher.fill_all_places(first_cycle, start_block);
  Window window{first_cycle, first_cycle};
  const std::function<void(std::size_t)> run_one = [&](std::size_t team) { run_team(teams_[team], window); };
  std::uint64_t records = 0;
  std::uint64_t last_work = 0;
  std::uint64_t next_progress = kRecordsBetweenProgress;
  for (std::uint64_t next = first_cycle; next != kNever;) {
    const std::uint64_t start = std::max(next, window.end);
    if (start * kCycle / kSettleInterval != window.start * kCycle / kSettleInterval) memory_.settle(start * kCycle);
    window = {start, start + window_length_};
    dispatcher.run_until(window.end, start_block);
    crew_->run(teams_.size(), last_work + std::exchange(started, 0) >= kLeastSharedWork, run_one);

    const std::uint64_t records_before = std::exchange(records, 0);
    std::uint64_t posted = 0;
    std::uint64_t blocks_done = 0;
    next = kNever;
    for (const Team& team : teams_) {
      if (team.numbers.empty()) continue;
      Shard& shard = *team.shard;
      for (const Offer& offer : shard.offers) dispatcher.offer(offer);
      shard.offers.clear();
      next = std::min(next, shard.next_cycle);
      posted += shard.posted();
      records += shard.records;
      blocks_done += shard.blocks_done;
    }
    next = std::min(next, dispatcher.next_round());
    // Warps often work in step, with quiet windows between the busy ones.
    last_work = std::max(records - records_before + posted, last_work / 2);
    serve(window, posted);
    if (records < next_progress || !progress) continue;
    next_progress = records + kRecordsBetweenProgress;
    progress({kernel.launch(), blocks_done, kernel.block_count(), records, kernel});
  }
}

// Returns when the last of the kernel's data has reached a cache that keeps it.
Ticks Engine::drain(Ticks end) {
  const Window window{divide_rounding_up(end, kCycle), divide_rounding_up(end, kCycle) + 1};
  std::uint64_t posted = 0;
  for (Team& team : teams_) {
    if (team.numbers.empty()) continue;
    team.shard->open(window);
    for (const std::uint32_t number : team.numbers) seats_[number].sm->flush();
    posted += team.shard->posted();
  }
  serve(window, posted);
  for_each_sm([&](Sm& sm, auto&&...) {
    sm.collect();
    for (const Port::Sent& sent : sm.pipeline().port().sent())
      end = std::max(end, sm.pipeline().port().done_of(sent.ticket));
  });
  end = memory_.flush(end);
  for (std::uint32_t queue = 0; queue < memory_.queue_count(); ++queue) announcer_.announce(memory_.events(queue));
  return end;
}

void Engine::summarize(const Dispatcher& dispatcher, Ticks active, KernelResult& result) {
  Sm::Statistics all;
  all.busiest[static_cast<std::size_t>(Limit::BlockRate)] = dispatcher.busy();
  for_each_sm([&](const Sm& sm, auto&&...) { sm.add_to(all); });
  for (const Team& team : teams_) {
    if (!team.numbers.empty()) ledger_.add(team.shard->tally);
  }
  memory_.finish_kernel(ledger_, result, all.busiest, all.waits, active);
  const auto mean = [](Ticks total, std::uint64_t count) {
    return count == 0 ? 0 : cycles(total) / static_cast<double>(count);
  };
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    result.utilization[resource] = share_of_time(all.busiest[resource], active);
    result.mean_wait[resource] = mean(all.waits[resource], all.transactions);
  }
  result.mean_wait[static_cast<std::size_t>(Limit::L1)] += mean(all.pipeline_waits, all.accesses);
  if (all.deadlocks > 0) {
    result.notes.push_back(fmt::format(
        "{} times all the warps of a block waited at barriers that none could complete, and were let through; the "
        "trace may lack some arrivals.",
        format_count(all.deadlocks)));
  }
}

Ticks Engine::run(const Kernel& kernel, Ticks start, const Allocation& persisting, const ProgressCallback& progress,
                  KernelResult& result) {
  const KernelPlan plan(kernel, config_, result.occupancy, !observers_.empty());
  Dispatcher dispatcher(kernel, config_, result.occupancy, start);
  try {
    memory_.start_kernel(ledger_, plan.is_observed, persisting);
    seat_sms(plan, dispatcher, result.occupancy.l1_size);
    run_windows(kernel, dispatcher, start / kCycle, progress);
    Ticks end = dispatcher.code_ready();
    for_each_sm([&](const Sm& sm, auto&&...) { end = std::max(end, sm.end()); });
    const Ticks active = drain(end) - dispatcher.code_ready();
    summarize(dispatcher, active, result);
    for_each_sm([](Sm& sm, auto&&...) { sm.finish_kernel(); });
    return active;
  } catch (...) {
    // The SMs stand in the middle of a window, and their cursors must not outlive the kernel.
    seats_.clear();
    pipeline_plan_.reset();
    throw;
  }
}

}  // namespace warpline
