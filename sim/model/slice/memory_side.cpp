#include "sim/model/slice/memory_side.h"

#include <algorithm>

#include "sim/config/floor_plan.h"

namespace warpline {
namespace {

// The tags are far larger than the host's cache. Asking for those of several turns at once lets its misses overlap.
constexpr std::size_t kTurnsAtOnce = 16;

bool prefetches(const CachePlan& plan) { return !plan.keys.perfect && plan.keys.prefetcher_name() != "none"; }

std::uint64_t hash_of_name(const Launch& launch) {
  std::uint64_t hash = 0;
  for (const char letter : launch.name) hash = scramble(hash + static_cast<unsigned char>(letter));
  return hash;
}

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
  store_backlogs_.resize(queues_.size());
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
                             config_.gpu.seed + ((std::uint64_t{level} + 1) << 48U | std::uint64_t{instance} << 36U),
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

void MemorySide::follow_flows() {
  for (const auto& queue : queues_) queue->books.provenance = std::make_unique<Provenance>(config_, queues_.size());
}

void MemorySide::forget_producers(Address base, Bytes size) {
  for (const auto& queue : queues_) {
    if (queue->books.provenance) queue->books.provenance->forget(base, size);
  }
}

void MemorySide::use_foresight(Foresight* foresight) {
  foresight_ = foresight;
  for_each_cache([&](Cache& cache, std::size_t level, std::uint32_t slice, std::uint32_t /*instance*/) {
    cache.use_future(foresight != nullptr ? foresight->future_of(level, slice) : nullptr);
  });
}

void MemorySide::start_kernel(Ledger& ledger, bool is_observed, const Allocation& persisting, const Launch& launch) {
  if (foresight_ != nullptr) foresight_->start_stretch();
  const std::uint64_t kernel = hash_of_name(launch);
  for (const auto& queue : queues_) {
    queue->books.kernel = kernel;
    queue->books.tally.open(ledger);
    queue->books.is_observed = is_observed;
    if (queue->books.provenance) queue->books.provenance->start_kernel(ledger.serial());
    queue->waits = {};
  }
  std::ranges::fill(store_backlogs_, 0);
  for (const auto& slice : slices_) slice->restart();
  for_each_cache([&](Cache& cache, std::size_t level, auto...) {
    if (level == l2_) cache.persist(persisting.base, persisting.size);
  });
  make_prefetchers();
}

inline void MemorySide::serve_turns(std::uint32_t number, std::span<Mailbox* const> mailboxes, Window window,
                                    std::size_t first) {
  struct Turn {
    const Posted* posted;
    Entrance* entrance;
    Whereabouts where;
    bool needs_twin;
  };
  Queue& queue = *queues_[number];
  const Turns& turns = queue.turns;
  std::array<Turn, kTurnsAtOnce> room;
  const std::span<Turn> group(room.data(), std::min(kTurnsAtOnce, turns.size() - first));
  const bool has_one_slice = queues_.size() == slices_.size();
  const bool has_caches = !plans_.empty();
  for (std::size_t index = first; Turn & turn : group) {
    turn.posted = &mailboxes[turns.mailbox(index)]->requests[turns.request(index)];
    const LineRequest& request = turn.posted->request;
    turn.entrance = &slices_[has_one_slice ? number : slicing_.slice_of(request.line)]->entrance(request.from.cluster);
    if (turn.entrance->merges(request)) turn.entrance->merger->preload(request.line);
    if (has_caches) turn.where = turn.entrance->cache->preload_set(request);
    ++index;
  }
  if (has_caches) {
    for (Turn& turn : group) turn.needs_twin = turn.entrance->cache->preload_line(turn.posted->request, turn.where);
    for (const Turn& turn : group) {
      if (turn.needs_twin) turn.entrance->cache->preload_twins_line(turn.posted->request, turn.where);
    }
  }

  Books& books = queue.books;
  for (std::size_t index = first; const Turn& turn : group) {
    const Posted& posted = *turn.posted;
    if (const std::size_t later = index + kTurnsAtOnce; later < turns.size())
      host_prefetch(&mailboxes[turns.mailbox(later)]->requests[turns.request(later)]);
    Mailbox& mailbox = *mailboxes[turns.mailbox(index)];
    const std::uint32_t place = turns.request(index);
    const Ticks cycle = turns.cycle(index++);
    const Ticks shift = (cycle - posted.cycle) * kCycle;  // may wrap round
    Trip trip{(window.start + cycle) * kCycle, posted.at + shift, posted.is_awaited ? &queue.waits : &queue.unawaited};
    Witnessed* seen = nullptr;
    if (books.is_observed) [[unlikely]] {
      seen = &(mailbox.witnessed[place] = {.first_event = books.events.size()});
      trip.charged = &seen->waits;
    }
    const Ticks done = turn.entrance->serve(posted.request, turn.where, trip);
    if (books.provenance) books.provenance->served(posted.request);
    mailbox.replies[place] = {std::max(std::max(done, trip.at) - shift, window.end * kCycle), trip.at - shift};
    if (posted.request.kind == AccessKind::Write) {
      // One that waited longer in its own SM says nothing of this queue.
      queue.store_waits += trip.at > posted.at + shift ? trip.at - trip.now : 0;
      ++queue.stores;
    }
    if (seen == nullptr) [[likely]]
      continue;
    seen->outcome = trip.outcome;
    seen->last_event = books.events.size();
    if (posted.is_awaited) add_waits(queue.waits, seen->waits);
  }
}

void MemorySide::serve(std::uint32_t number, std::span<Mailbox* const> deliveries, Window window) {
  Queue& queue = *queues_[number];
  queue.books.events.clear();
  std::vector<Mailbox*>& mailboxes = queue.mailboxes;
  mailboxes.clear();
  for (Mailbox* delivery : deliveries) host_prefetch(&delivery[number]);
  for (Mailbox* delivery : deliveries) {
    Mailbox& mailbox = delivery[number];
    if (mailbox.requests.empty()) continue;
    host_prefetch(mailbox.requests.data());
    mailbox.replies.resize(mailbox.requests.size());
    if (queue.books.is_observed) mailbox.witnessed.resize(mailbox.requests.size());
    mailboxes.push_back(&mailbox);
  }
  queue.turns.sort(mailboxes);
  for (std::size_t first = 0; first < queue.turns.size(); first += kTurnsAtOnce)
    serve_turns(number, mailboxes, window, first);
  if (queue.stores == 0) return;
  store_backlogs_[number] = std::exchange(queue.store_waits, 0) / std::exchange(queue.stores, 0);
}

Ticks MemorySide::flush(Ticks now) {
  for (const auto& queue : queues_) queue->books.events.clear();
  Ticks done = now;
  for_each_cache([&](Cache& cache, std::size_t level, std::uint32_t /*slice*/, std::uint32_t instance) {
    if (!plans_[level].is_private() || cache.dirty_sectors() == 0) return;
    std::uint16_t cluster = 0;
    while (group_of(config_, plans_[level].scope, cluster) != instance) ++cluster;
    SideTrip trip(now, now);
    cache.flush({.from = {.cluster = cluster}}, trip);
    done = std::max(done, trip.at);
  });
  if (foresight_ != nullptr) foresight_->start_stretch();
  return done;
}

void MemorySide::finish_kernel(Ledger& ledger, KernelResult& result, Waits& busiest, Waits& waits, Ticks active) const {
  const auto raise = [&](Limit limit, Ticks busy) {
    busiest[static_cast<std::size_t>(limit)] = std::max(busiest[static_cast<std::size_t>(limit)], busy);
  };
  for (const auto& queue : queues_) {
    ledger.add(queue->books.tally);
    if (queue->books.provenance) queue->books.provenance->finish_kernel(ledger, result);
    add_waits(waits, queue->waits);
  }
  for (const auto& slice : slices_) {
    raise(Limit::Fabric, slice->fabric().busiest());
    raise(Limit::Dram, slice->dram().busiest());
  }
  result.bank_sectors.resize(l2_ < plans_.size() ? maps_[l2_].banks() : config_.l2.banks);
  std::vector<Ticks> busiest_banks(plans_.size());
  for_each_cache([&](const Cache& cache, std::size_t level, std::uint32_t slice, std::uint32_t instance) {
    result.dirty_sectors += cache.own_dirty_sectors();
    result.all_dirty_sectors += cache.dirty_sectors();
    for (std::uint32_t number = 0; number < cache.banks().size(); ++number) {
      const Cache::Bank& bank = cache.banks()[number];
      busiest_banks[level] = std::max({busiest_banks[level], bank.port.busy, bank.atomics.busy()});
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

void MemorySide::place(Address base, Bytes size, Placing placing, Ticks now) {
  const unsigned line_shift = log2_of(config_.l2.line_size);
  const std::uint64_t last = last_address(base, size) >> line_shift;
  for (std::size_t level = 0; level < plans_.size() && size > 0; ++level) {
    const CachePlan& plan = plans_[level];
    if (plan.is_private() || plan.keys.perfect) continue;
    // Of a longer range only the end remains.
    const std::uint64_t count =
        std::min(last - (base >> line_shift) + 1, 2 * std::uint64_t{maps_[level].sets()} * plan.keys.ways);
    for (std::uint64_t line = last + 1 - count; line <= last; ++line) {
      for (std::uint32_t instance = 0; instance < plan.instances; ++instance)
        slices_[slicing_.slice_of(line)]->cache(level, instance).place(line, placing, now);
    }
  }
}

void MemorySide::for_each_l2_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit) const {
  if (set >= l2_sets()) return;
  const std::uint32_t sets = plans_[l2_].sets();
  slices_[set % sets % slicing_.count()]->cache(l2_, set / sets).for_each_line_in(set % sets >> slicing_.bits(), visit);
}

}  // namespace warpline
