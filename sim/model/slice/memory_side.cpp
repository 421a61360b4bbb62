#include "sim/model/slice/memory_side.h"

#include <algorithm>
#include <numeric>

#include "sim/config/floor_plan.h"

namespace warpline {
namespace {

bool prefetches(const CachePlan& plan) { return !plan.keys.perfect && plan.keys.prefetcher_name() != "none"; }

}  // namespace

MemorySide::MemorySide(const Config& config)
    : config_(config),
      slicing_(config),
      plans_(cache_plans(config)),
      l2_(std::ranges::find(plans_, -1, &CachePlan::level) - plans_.begin()) {
  for (const CachePlan& plan : plans_) maps_.emplace_back(plan, slicing_);
  for (std::uint32_t slice = 0; slice < slicing_.count(); ++slice) {
    if (slice == 0 || std::ranges::none_of(plans_, prefetches)) queues_.push_back(std::make_unique<Queue>());
    slices_.push_back(std::make_unique<Slice>(config, plans_, maps_, slice, queues_.back()->books, arena_));
  }
}

// Calls visit(cache, level, slice, instance), from the SMs on.
template <typename Visit>
void MemorySide::for_each_cache(Visit visit) const {
  for (std::size_t level = 0; level < plans_.size(); ++level) {
    for (std::uint32_t slice = 0; slice < slices_.size(); ++slice) {
      for (std::uint32_t instance = 0; instance < plans_[level].instances; ++instance)
        visit(slices_[slice]->cache(level, instance), level, slice, instance);
    }
  }
}

void MemorySide::make_prefetchers() {
  prefetchers_.clear();
  for (std::size_t level = 0; level < plans_.size(); ++level) {
    const CachePlan& plan = plans_[level];
    for (std::uint32_t instance = 0; prefetches(plan) && instance < plan.instances; ++instance) {
      const CacheShape shape{plan.sets(), plan.keys.ways,
                             config_.gpu.seed + ((level + 1) << 48U | std::uint64_t{instance} << 36U),
                             plan.keys.line_size};
      prefetchers_.push_back(make_prefetcher(plan.keys.prefetcher_name(), shape, plan.keys.prefetch_degree));
      const auto slice_of = [this, level, instance](std::uint64_t line) -> Cache& {
        return slices_[slicing_.slice_of(line)]->cache(level, instance);
      };
      for (const auto& slice : slices_)
        slice->cache(level, instance).use_prefetcher(prefetchers_.back().get(), slice_of);
    }
  }
}

void MemorySide::start_kernel(Ledger& ledger, bool is_observed, const Allocation& persisting) {
  for (const auto& queue : queues_) {
    queue->books.tally.open(ledger);
    queue->books.is_observed = is_observed;
    queue->waits = {};
  }
  for (const auto& slice : slices_) slice->restart();
  for_each_cache([&](Cache& cache, std::size_t level, auto...) {
    if (level == l2_) cache.persist(persisting.base, persisting.size);
  });
  make_prefetchers();
}

// The turns fall in the cycles in which the requests were made, so that queues fill at the true rate. Requests take
// them in order of arrival, so one from a line's home side passes one that is still crossing.
void MemorySide::sort(Queue& queue, std::span<Mailbox* const> mailboxes, Window window) {
  std::array<std::uint32_t, 2 * Window::kLongest + 1> firsts{};  // by arrival
  std::array<std::uint32_t, Window::kLongest> made{};            // by cycle
  for (const Mailbox* mailbox : mailboxes) {
    for (const Posted& posted : mailbox->requests) {
      ++firsts[posted.arrival + 1];
      ++made[posted.cycle];
    }
  }
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  queue.turns.resize(firsts.back());
  for (std::size_t number = 0; number < mailboxes.size(); ++number) {
    Mailbox& mailbox = *mailboxes[number];
    mailbox.replies.resize(mailbox.requests.size());
    if (queue.books.is_observed) mailbox.witnessed.resize(mailbox.requests.size());
    Reply* reply = mailbox.replies.data();
    for (const Posted& posted : mailbox.requests)
      queue.turns[firsts[posted.arrival]++] = {&posted, reply++, {}, 0, static_cast<std::uint16_t>(number)};
  }
  auto turn = queue.turns.begin();
  for (std::size_t cycle = 0; cycle < window.end - window.start; ++cycle) {
    for (std::uint32_t left = made[cycle]; left > 0; --left) (turn++)->cycle = static_cast<std::uint16_t>(cycle);
  }
}

void MemorySide::serve(std::uint32_t number, std::span<Mailbox* const> mailboxes, Window window) {
  // The tags are far larger than the host's cache. Asking for them some turns ahead lets its misses overlap.
  constexpr std::size_t kLinesAhead = 6;
  constexpr std::size_t kSetsAhead = 12;
  constexpr std::size_t kRequestsAhead = 8;
  Queue& queue = *queues_[number];
  Books& books = queue.books;
  books.events.clear();
  if (std::ranges::all_of(mailboxes, [](const Mailbox* mailbox) { return mailbox->requests.empty(); })) return;
  sort(queue, mailboxes, window);
  const bool is_only_queue = queues_.size() == 1;
  const auto slice_of = [&](const LineRequest& request) -> Slice& {
    return *slices_[is_only_queue ? slicing_.slice_of(request.line) : number];
  };
  const std::span<Turn> turns = queue.turns;
  for (std::size_t ahead = 0; ahead < turns.size() + kSetsAhead; ++ahead) {
    if (ahead + kRequestsAhead < turns.size()) host_prefetch(turns[ahead + kRequestsAhead].posted);
    if (ahead < turns.size())
      turns[ahead].sets = slice_of(turns[ahead].posted->request).preload_sets(turns[ahead].posted->request);
    if (const std::size_t next = ahead - (kSetsAhead - kLinesAhead); next < turns.size()) {
      slice_of(turns[next].posted->request).preload_lines(turns[next].posted->request, turns[next].sets);
    }
    if (ahead < kSetsAhead) continue;
    const Turn& turn = turns[ahead - kSetsAhead];
    const Posted& posted = *turn.posted;
    const std::size_t first_event = books.events.size();
    const Ticks shift = (Ticks{turn.cycle} - posted.cycle) * kCycle;  // may wrap round
    Trip trip{(window.start + turn.cycle) * kCycle, posted.at + shift};
    const Ticks done = slice_of(posted.request).serve(posted.request, trip);
    *turn.reply = {std::max(std::max(done, trip.at) - shift, window.end * kCycle), trip.at - shift};
    if (posted.is_awaited) add_waits(queue.waits, trip.waits);
    if (!books.is_observed) continue;
    Mailbox& mailbox = *mailboxes[turn.mailbox];
    mailbox.witnessed[turn.reply - mailbox.replies.data()] = {trip, first_event, books.events.size()};
  }
}

Ticks MemorySide::flush(Ticks now) {
  for (const auto& queue : queues_) queue->books.events.clear();
  Ticks done = now;
  for_each_cache([&](Cache& cache, std::size_t level, std::uint32_t /*slice*/, std::uint32_t instance) {
    if (!plans_[level].is_private() || cache.dirty_sectors() == 0) return;
    std::uint16_t cluster = 0;
    while (group_of(config_, plans_[level].scope, cluster) != instance) ++cluster;
    Trip trip{now, now};
    cache.flush({.cluster = cluster}, trip);
    done = std::max(done, trip.at);
  });
  return done;
}

void MemorySide::finish_kernel(Ledger& ledger, KernelResult& result, Waits& busiest, Waits& waits, Ticks active) const {
  const auto raise = [&](Limit limit, Ticks busy) {
    busiest[static_cast<std::size_t>(limit)] = std::max(busiest[static_cast<std::size_t>(limit)], busy);
  };
  for (const auto& queue : queues_) {
    ledger.add(queue->books.tally);
    add_waits(waits, queue->waits);
  }
  for (const auto& slice : slices_) {
    raise(Limit::Fabric, slice->fabric_busy());
    raise(Limit::Dram, slice->dram().busiest());
  }
  result.bank_sectors.resize(l2_ < plans_.size() ? maps_[l2_].banks() : config_.l2.banks);
  std::vector<Ticks> busiest_banks(plans_.size());
  for_each_cache([&](const Cache& cache, std::size_t level, std::uint32_t slice, std::uint32_t instance) {
    result.dirty_sectors += cache.own_dirty_sectors();
    result.all_dirty_sectors += cache.dirty_sectors();
    for (std::uint32_t number = 0; number < cache.banks().size(); ++number) {
      const Cache::Bank& bank = cache.banks()[number];
      busiest_banks[level] = std::max({busiest_banks[level], bank.port.busy, bank.arithmetic.busy});
      if (level == l2_) result.bank_sectors[maps_[level].bank_numbered(number, slice, instance)] = bank.sectors;
    }
  });
  for (std::size_t level = 0; level < plans_.size(); ++level) {
    const CachePlan& plan = plans_[level];
    const Bytes size = Bytes{plan.sets()} * plan.keys.ways * plan.keys.line_size;
    if (level == l2_) {
      result.l2_size = size * plan.instances;
      raise(Limit::L2Bank, busiest_banks[level]);
    } else {
      result.levels.push_back({config_.levels[plan.level].name, static_cast<std::uint32_t>(plan.level),
                               plan.is_before_l2, plan.instances, size, share_of_time(busiest_banks[level], active)});
    }
  }
}

void MemorySide::settle(Ticks now) {
  for_each_cache([now](Cache& cache, auto...) { cache.settle(now); });
}

void MemorySide::clear() {
  for_each_cache([](Cache& cache, auto...) { cache.clear(); });
}

void MemorySide::place(Address base, Bytes size, Ticks now) {
  const unsigned line_shift = log2_of(config_.l2.line_size);
  const std::uint64_t last = (base + std::min(size - 1, ~base)) >> line_shift;
  for (std::size_t level = 0; level < plans_.size() && size > 0; ++level) {
    const CachePlan& plan = plans_[level];
    if (plan.is_private() || plan.keys.perfect) continue;
    // Of a longer range only the end remains.
    const std::uint64_t count =
        std::min(last - (base >> line_shift) + 1, 2 * std::uint64_t{maps_[level].sets()} * plan.keys.ways);
    for (std::uint64_t line = last + 1 - count; line <= last; ++line) {
      for (std::uint32_t instance = 0; instance < plan.instances; ++instance)
        slices_[slicing_.slice_of(line)]->cache(level, instance).place(line, now);
    }
  }
}

void MemorySide::for_each_l2_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit) const {
  if (set >= l2_sets()) return;
  const std::uint32_t sets = plans_[l2_].sets();
  slices_[set % sets % slicing_.count()]->cache(l2_, set / sets).for_each_line_in(set % sets >> slicing_.bits(), visit);
}

}  // namespace warpline
