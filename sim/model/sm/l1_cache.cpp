#include "sim/model/sm/l1_cache.h"

#include <algorithm>
#include <numeric>

namespace warpline {
namespace {

constexpr std::uint32_t kPreloadedSweeps = 4;

// A step that visits every set, and far from the order in which a stream fills them.
std::uint32_t golden_step(std::uint32_t sets) {
  auto step = static_cast<std::uint32_t>(0.382 * sets) + 1;
  while (std::gcd(step, sets) != 1) ++step;
  return step % sets;
}

L1Config read_only_keys(const Config& config) {
  L1Config keys = config.l1;
  keys.ways = config.readonly.ways;
  keys.latency = config.readonly.latency;
  keys.sector_size = kSectorBytes;
  keys.set_index = Indexing::Rotate;
  keys.pooled_data = keys.guards_hits = false;
  keys.banks = 1;
  return keys;
}

bool next_takes_victims(const Config& config) {
  const std::vector<CachePlan> plans = cache_plans(config);
  return !plans.empty() && plans.front().level >= 0 && config.levels[plans.front().level].takes_victims;
}

}  // namespace

L1Plan::L1Plan(const Config& config, Bytes its_size, bool read_only)
    : keys(read_only ? read_only_keys(config) : config.l1),
      size(its_size),
      is_read_only(read_only),
      sends_victims(next_takes_victims(config)),
      seed(std::uint64_t{config.gpu.seed} + (read_only ? 2 : 1)),
      line_shift(log2_of(keys.line_size)),
      fill_shift(log2_of(std::min(keys.sector_size, keys.line_size) / kSectorBytes)),
      latency(ticks(keys.latency)),
      merge_window(ticks(keys.merge_window)),
      read_merge_window(ticks(keys.read_merge_window)),
      ways(static_cast<std::uint32_t>(std::clamp<Bytes>(size / keys.line_size, 1, keys.ways))),
      sets(static_cast<std::uint32_t>(
          std::max<Bytes>((keys.pooled_data && size > 0 ? keys.size : size) / keys.line_size / ways, 1))),
      dirty_ways(static_cast<std::uint32_t>(std::lround(keys.dirty_share * ways))),
      guards_hits(keys.guards_hits && keys.replacement == "lru"),
      banks(std::has_single_bit(keys.banks) && sets % keys.banks == 0 ? keys.banks : 1),
      data_lines(static_cast<std::uint32_t>(divide_rounding_up(size / keys.line_size, banks))),
      sweep_step(golden_step(sets / banks) * banks),
      preload_step(sweep_step * kPreloadedSweeps % sets),
      index(keys.set_index, sets, keys.index_masks) {}

L1Cache::L1Cache(const L1Plan& plan, std::uint32_t sm, Port& port, EventLog& log, Arena& arena)
    : plan_(plan),
      port_(port),
      log_(log),
      shape_{plan.sets, plan.ways, plan.seed + (std::uint64_t{sm} << 32U), plan.keys.line_size},
      tags_(shape_, plan.keys.replacement, arena),
      outgoing_(plan.keys.merge_entries, plan.keys.leaving_entries),
      rare_(arena.take<Rare>(tags_.slot(plan.sets, 0), Arena::Use::Sometimes)),
      written_bytes_(tags_, plan.keys.line_size, arena) {}

void L1Cache::clear() {
  const L1Config& keys = plan_.keys;
  tags_.clear();
  outgoing_.clear();
  admission_ = make_admission_policy(keys.admission, shape_);
  prefetcher_ =
      keys.on() && !keys.perfect ? make_prefetcher(keys.prefetcher_name(), shape_, keys.prefetch_degree) : nullptr;
  watches_evictions_ = admission_ || plan_.sends_victims || log_.is_on;
  has_dirty_ = false;
  has_extras_ = log_.is_on || keys.perfect || plan_.size == 0 || admission_ || prefetcher_;
  holds_by_policy_ = watches_evictions_ || tags_.is_wide();
  for (std::uint32_t bank = 0; bank < plan_.banks; ++bank) pools_[bank] = {.hand = bank};
}

[[gnu::noinline]] void L1Cache::report(const LineRequest& request, const Trip& trip, SectorMask wanted,
                                       SectorMask missing, bool present, bool allocates, bool drops) const {
  log_.add(trip.now, LookupEvent{request.from.sm, 0, request.from.site, request.line << plan_.line_shift, wanted,
                                 missing, present, request.kind != AccessKind::Read, allocates, plan_.is_read_only,
                                 request.purpose == Purpose::Prefetch, cycles(trip.at), false, drops});
}

[[gnu::noinline]] void L1Cache::report_leaving(const LineRequest& cause, const Trip& trip, const Line& line) const {
  log_.add(trip.now, EvictionEvent{cause.from.sm, line.number << plan_.line_shift, plan_.is_read_only});
}

inline Arrival L1Cache::pending_fill(const Line& held, Ticks now) const {
  const Arrival arrival = held.recent != 0 ? port_.arrival_of(held.fill) : Arrival{};
  return arrival.ticket != kNoTicket || arrival.time / kCycle > now / kCycle ? arrival : Arrival{};
}

void L1Cache::evict(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way) {
  const Line& leaving = tags_.line(set, way);
  if ((tags_.marks(set, way) & kDirty) != 0) {
    write_back(cause, trip, set, way);
  } else if (plan_.sends_victims && leaving.valid != 0) {
    SideTrip own(trip);
    port_.send(cause.follow_up(AccessKind::Victim, leaving.number, leaving.valid), own, {.is_awaited = false});
  }
  if (admission_) admission_->evicted(leaving.number << plan_.line_shift);
  if (log_.is_on) report_leaving(cause, trip, leaving);
}

[[gnu::noinline]] void L1Cache::drop(const LineRequest& cause, const Trip& trip, std::uint32_t set, std::uint32_t way) {
  if (has_dirty_) write_back(cause, trip, set, way);
  if (log_.is_on) report_leaving(cause, trip, tags_.line(set, way));
  tags_.drop(set, way);
  --pool_of(set).taken;
}

inline std::uint32_t L1Cache::move_hand(Pool& pool) {
  const auto ahead = [&](std::uint32_t step) {
    return pool.hand + step - (pool.hand + step >= plan_.sets ? plan_.sets : 0);
  };
  pool.hand = ahead(plan_.sweep_step);
  tags_.preload_set(ahead(plan_.preload_step));
  return pool.hand;
}

void L1Cache::take_from_pool(const LineRequest& cause, const Trip& trip, Pool& pool) {
  while (pool.taken >= plan_.data_lines) {
    const std::uint32_t set = move_hand(pool), way = tags_.first_to_leave(set);
    if (way == TagArray::kAbsent) continue;
    if (has_dirty_ || watches_evictions_) evict(cause, trip, set, way);
    tags_.drop(set, way);
    --pool.taken;
  }
  ++pool.taken;
}

// As hold(), in every case. Returns the line's way.
[[gnu::noinline]] std::uint32_t L1Cache::hold_by_policy(const LineRequest& request, const Trip& trip, std::uint32_t set,
                                                        std::uint32_t way) {
  const Priority priority = request.from.priority;
  if (tags_.has_policy()) tags_.announce(described(request, trip));
  if (way == TagArray::kAbsent) {
    way = tags_.victim(set);
    if (tags_.is_empty(set, way)) {
      take_from_pool(request, trip, pool_of(set));
    } else if (has_dirty_ || watches_evictions_) {
      evict(request, trip, set, way);
    }
    tags_.fill(set, way, request.line, trip.now);
    if (plan_.guards_hits) tags_.rank_below_guarded(set, way);
  } else if (priority != Priority::Unchanged) {
    tags_.unmark(set, way, kEvictFirst);
    const bool was_latest = tags_.is_latest(set, way);
    tags_.touch(set, way);
    if (plan_.guards_hits) tags_.guard(set, way, was_latest);
  }
  if (priority != Priority::Normal && priority != Priority::Unchanged)
    tags_.mark(set, way, priority == Priority::EvictLast ? kEvictLast : kEvictFirst);
  return way;
}

// Makes the line present and, unless the instruction says otherwise, the latest used.
inline Line& L1Cache::hold(const LineRequest& request, const Trip& trip, std::uint32_t set, std::uint32_t& way) {
  if (holds_by_policy_ || !tags_.is_plain_lru() || request.from.priority != Priority::Normal) [[unlikely]] {
    way = hold_by_policy(request, trip, set, way);
    return tags_.line(set, way);
  }
  if (way != TagArray::kAbsent) {
    const bool was_latest = tags_.is_latest(set, way);
    tags_.touch_plainly(set, way);
    if (plan_.guards_hits) tags_.guard(set, way, was_latest);
    return tags_.line(set, way);
  }
  way = tags_.plain_victim(set);
  if (tags_.is_empty(set, way)) {
    Pool& pool = pool_of(set);
    bool has_room = pool.taken < plan_.data_lines;
    pool.taken += has_room ? 1 : 0;
    while (!has_room) has_room = tags_.drop_least_recent(move_hand(pool));
  }
  Line& filled = tags_.fill_plainly(set, way, request.line, trip.now);
  if (plan_.guards_hits) tags_.rank_below_guarded(set, way);
  return filled;
}

inline Ticket L1Cache::fill(const LineRequest& request, Trip& trip, Line& held, SectorMask missing, bool is_awaited) {
  const Arrival earlier = pending_fill(held, trip.now);
  const bool is_pending = earlier.ticket != kNoTicket || earlier.time != 0;
  const bool is_joined = is_pending && outgoing_.find(request.line, false, trip.at).joinable != nullptr;
  const Ticks queued = trip.at;
  LineRequest& read = port_.draft(request);
  read.sectors = missing;
  read.merged = 0;
  read.kind = AccessKind::Read;
  read.purpose = Purpose::Demand;  // a prefetch is L1's own; to L2 it is a read like any other
  read.is_joined = is_joined;
  const Ticket ticket =
      port_.send_draft(trip, {.is_awaited = is_awaited, .returns_data = true, .takes_line = true, .follows = earlier});
  if (!is_joined)
    outgoing_.add(request.line, false, missing, std::max(queued, port_.full_until()) + plan_.read_merge_window);
  held.valid |= missing;
  held.recent = missing | (is_pending ? held.recent : 0);
  held.fill = static_cast<std::uint32_t>(ticket);
  return ticket;
}

template <bool kHasExtras>
inline LoadOutcome L1Cache::load_as(const LineRequest& request, std::uint32_t set, Trip& trip) {
  const SectorMask wanted = widen(request.sectors, plan_.fill_shift);
  std::uint32_t way = tags_.find(set, request.line);
  const bool present = way != TagArray::kAbsent;
  const bool is_perfect = kHasExtras && plan_.keys.perfect;
  SectorMask missing = is_perfect ? 0 : wanted & ~(present ? tags_.line(set, way).valid : 0);
  if (kHasExtras && missing != 0 && !admits(request, trip, present)) return load_past(request, trip);
  if (missing != 0 && present && (tags_.marks(set, way) & kPartial) != 0) [[unlikely]]
    missing &= ~written_bytes_.covering(set, way, missing, request.bytes);
  if (kHasExtras && log_.is_on) report(request, trip, wanted, missing, present, true);
  Arrival arrival{trip.at + plan_.latency};
  if (is_perfect) return {arrival, wanted, 0};

  if (present) outgoing_.close_store(request.line, trip.at);
  Line& held = hold(request, trip, set, way);
  if (missing != 0) {
    arrival.ticket = fill(request, trip, held, missing, true);
  } else if ((held.recent & wanted) != 0) {
    const Arrival pending = port_.arrival_of(held.fill);
    arrival = {std::max(arrival.time, pending.time), pending.ticket};
    if (pending.ticket == kNoTicket && pending.time <= trip.now) held.recent = 0;
  }
  if constexpr (kHasExtras) {
    const Marks marks = tags_.marks(set, way);
    const bool used_prefetch = (marks & kPrefetched) != 0 && use_prefetched(set, way, wanted);
    if (admission_ && missing == 0 && !admission_->keeps(described(request, trip)) && (marks & kDirty) == 0)
      drop(request, trip, set, way);
    if (prefetcher_) run_prefetcher(request, trip, missing != 0 || used_prefetch);
  }
  return {arrival, wanted, missing};
}

[[gnu::noinline]] LoadOutcome L1Cache::load_with_extras(const LineRequest& request, std::uint32_t set, Trip& trip) {
  return plan_.size == 0 ? load_past(request, trip) : load_as<true>(request, set, trip);
}

LoadOutcome L1Cache::load(const LineRequest& request, std::uint32_t set, Trip& trip) {
  return has_extras_ ? load_with_extras(request, set, trip) : load_as<false>(request, set, trip);
}

inline LoadOutcome L1Cache::send_past(const LineRequest& request, Trip& trip, bool lands_here) {
  const Ticket ticket = port_.send(request, trip, {.returns_data = true, .takes_line = lands_here});
  return {{0, ticket}, request.sectors, request.sectors};
}

LoadOutcome L1Cache::load_past(const LineRequest& request, Trip& trip, bool lands_here) {
  if (log_.is_on) report(request, trip, request.sectors, request.sectors, false, false);
  return send_past(request, trip, lands_here);
}

LoadOutcome L1Cache::load_afresh(const LineRequest& request, std::uint32_t set, Trip& trip) {
  const std::uint32_t way = tags_.find(set, request.line);
  if (way == TagArray::kAbsent) return load_past(request, trip);
  if (log_.is_on) report(request, trip, request.sectors, request.sectors, true, false, true);
  drop(request, trip, set, way);
  return send_past(request, trip, true);
}

void L1Cache::run_prefetcher(const LineRequest& request, const Trip& trip, bool missed) {
  std::vector<Address> lines;
  prefetcher_->observe(described(request, trip), missed, lines);
  for (const Address address : lines) {
    LineRequest ahead = request.follow_up(AccessKind::Read, address >> plan_.line_shift,
                                          sectors_of_line(shape_.line_size), Purpose::Prefetch);
    ahead.from.priority = request.from.priority;
    SideTrip own(trip);
    prefetch(ahead, own, false);
  }
}

void L1Cache::prefetch(const LineRequest& request, Trip& trip, bool is_awaited) {
  if (plan_.keys.perfect) return;
  const std::uint32_t set = plan_.index(request.line);
  std::uint32_t way = tags_.find(set, request.line);
  const bool present = way != TagArray::kAbsent;
  if (plan_.size == 0 || !admits(request, trip, present)) {
    port_.send(request, trip, {is_awaited});
    return;
  }
  const SectorMask missing = request.sectors & ~(present ? tags_.line(set, way).valid : 0);
  if (missing == 0) return;
  if (log_.is_on) report(request, trip, request.sectors, missing, present, true);
  fill(request, trip, hold(request, trip, set, way), missing, is_awaited);

  Rare& rare = rare_[tags_.slot(set, way)];
  const Marks marks = tags_.marks(set, way);
  rare.prefetched = missing | ((marks & kPrefetched) != 0 ? rare.prefetched : 0);
  if ((marks & kDirty) == 0) rare.account = request.from.account;
  tags_.mark(set, way, kPrefetched);
  has_extras_ = true;
  port_.tally().counters_of(request.from.account).l1_prefetch_sectors += count_sectors(missing);
}

bool L1Cache::use_prefetched(std::uint32_t set, std::uint32_t way, SectorMask sectors) {
  Rare& rare = rare_[tags_.slot(set, way)];
  const SectorMask used = rare.prefetched & sectors;
  port_.tally().counters_of(rare.account).l1_prefetch_useful += count_sectors(used);
  rare.prefetched &= ~used;
  return used != 0;
}

inline Ticket L1Cache::write_through(const LineRequest& request, Trip& trip, MergeQueue::Entry* earlier) {
  const Ticks open_until = std::max(trip.at, port_.full_until()) + plan_.merge_window;
  LineRequest& write = port_.draft(request);
  write.kind = AccessKind::Write;
  write.is_joined = earlier != nullptr;
  write.merged = earlier != nullptr ? request.sectors & earlier->sectors : 0;
  const Ticket ticket = port_.send_draft(trip, {});
  if (earlier != nullptr) {
    outgoing_.join(*earlier, request.sectors, open_until);
  } else {
    outgoing_.add(request.line, true, request.sectors,
                  std::max({open_until, trip.at, trip.now + port_.store_backlog()}));
  }
  return ticket;
}

[[gnu::noinline]] Ticks L1Cache::store_in_place(const LineRequest& request, Trip& trip, std::uint32_t set,
                                                std::uint32_t way) {
  Line& held = tags_.line(set, way);
  // Write-backs are of whole sectors.
  const SectorMask missing = widen(request.sectors, plan_.fill_shift) & ~held.valid;
  if (missing != 0) fill(request, trip, held, missing, true);
  Rare& rare = rare_[tags_.slot(set, way)];
  rare.dirty = request.sectors | ((tags_.marks(set, way) & kDirty) != 0 ? rare.dirty : 0);
  rare.account = request.from.account;
  rare.site = request.from.site;
  tags_.mark(set, way, kDirty);
  has_dirty_ = holds_by_policy_ = true;
  return trip.at + plan_.latency;
}

StoreOutcome L1Cache::store(const LineRequest& request, std::uint32_t set, Trip& trip, L1WritePolicy policy) {
  std::uint32_t way = tags_.find(set, request.line);
  const bool present = way != TagArray::kAbsent;
  const bool allocates = (policy == L1WritePolicy::Through || policy == L1WritePolicy::Back) &&
                         (!has_extras_ || (plan_.size > 0 && admits(request, trip, present)));
  const bool stays = allocates && policy == L1WritePolicy::Back &&
                     (plan_.dirty_ways >= plan_.ways || (present && (tags_.marks(set, way) & kDirty) != 0) ||
                      tags_.count_marked(set, kDirty) < plan_.dirty_ways);

  // A line that is being read out for an earlier store cannot take another, which gets new room without the old data.
  const auto earlier = present || !allocates ? outgoing_.find(request.line, true, trip.at) : MergeQueue::Found{};
  const bool loses_rest = earlier.is_leaving && allocates && !stays;
  bool hit = stays || (present && !earlier.is_leaving && policy != L1WritePolicy::Evict);
  if (has_extras_) [[unlikely]] {
    hit |= plan_.keys.perfect && plan_.size > 0;
    if (log_.is_on)
      report(request, trip, request.sectors, hit ? 0 : request.sectors, present, allocates,
             policy == L1WritePolicy::Evict || loses_rest);
  }

  if (policy == L1WritePolicy::Evict && present) {
    drop(request, trip, set, way);
  } else if (allocates || present) {
    Line& held = hold(request, trip, set, way);
    if (loses_rest) {
      write_back(request, trip, set, way);
      held.valid = held.recent = 0;
      tags_.unmark(set, way, kPartial);
    }
    if (plan_.fill_shift == 0) {
      written_bytes_.add(set, way, request);
    } else {
      // With larger sectors, only those that one store covers become valid.
      held.valid |= ~widen(~request.whole, plan_.fill_shift);
    }
    if (stays) return {{store_in_place(request, trip, set, way)}, hit};
  }
  return {{0, write_through(request, trip, earlier.joinable)}, hit};
}

Arrival L1Cache::atomic(const LineRequest& request, std::uint32_t set, Trip& trip, bool returns) {
  const std::uint32_t way = tags_.find(set, request.line);
  if (log_.is_on) report(request, trip, request.sectors, request.sectors, way != TagArray::kAbsent, false);
  if (way != TagArray::kAbsent) {
    // L2 does the arithmetic, so the copy here goes stale.
    write_back(request, trip, set, way);
    tags_.line(set, way).valid &= ~widen(request.sectors, plan_.fill_shift);
    tags_.unmark(set, way, kPartial);
  }
  return {0, port_.send(request, trip, {.returns_data = returns})};
}

[[gnu::noinline]] void L1Cache::write_back(const LineRequest& cause, const Trip& trip, std::uint32_t set,
                                           std::uint32_t way) {
  if ((tags_.marks(set, way) & kDirty) == 0) return;
  tags_.unmark(set, way, kDirty);
  const Rare& rare = rare_[tags_.slot(set, way)];
  LineRequest request = cause.follow_up(AccessKind::Write, tags_.line(set, way).number, rare.dirty);
  request.from.account = rare.account;
  request.from.site = rare.site;
  SideTrip own(trip);
  port_.send(request, own, {.is_awaited = false});
}

void L1Cache::invalidate_global(const LineRequest& cause, const Trip& trip) {
  if (std::ranges::max(pools_, {}, &Pool::taken).taken == 0) return;
  for (std::uint32_t set = 0; set < plan_.sets; ++set) {
    tags_.for_each_in(set, [&](std::uint32_t way) {
      if (tags_.line(set, way).number << plan_.line_shift < kLocalBase) drop(cause, trip, set, way);
    });
  }
}

void L1Cache::flush(const LineRequest& cause, const Trip& trip) {
  if (has_dirty_) tags_.for_each([&](std::uint32_t set, std::uint32_t way) { write_back(cause, trip, set, way); });
}

}  // namespace warpline
