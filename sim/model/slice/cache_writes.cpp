// Stores, atomics and write-backs of Cache.
#include <algorithm>

#include "sim/model/slice/cache.h"

namespace warpline {

// Returns what the crossing adds to the time of the reply.
inline Ticks Cache::send_across(const LineRequest& request, unsigned sectors, Trip& trip) {
  books_.tally.counters_of(request.from.account).fabric_write_sectors += sectors;
  return fabric_->carry(instance_, sectors, trip) + miss_latency_;
}

[[gnu::always_inline]] inline void Cache::invalidate_copy(const LineRequest& request, const Whereabouts& where) {
  const Place copy = twin_->locate(request.line, where.set);
  if (copy.is_present()) twin_->tags_.line(copy.set, copy.way).valid &= ~request.sectors;
}

template <Cache::Asker kAsker>
Ticks Cache::write(const LineRequest& request, const Whereabouts& where, Trip& trip) {
  const SectorMask sent = request.sectors & ~request.merged;
  const unsigned count = count_sectors(sent);
  // A store's data follows its request into the bank; a read's leaves the other way.
  if (kAsker == Asker::Above && count != 0) {
    occupy_bank(request, trip, count,
                (request.is_joined ? 0 : lookup_time_) + count * write_sector_time_ +
                    count_sectors(sent & ~request.whole) * partial_time_);
  }
  if (count != 0) clean_early(request, trip, where.set);
  Place place = locate(request.line, where.set);
  bool present = place.is_present();
  bool allocates = true;
  if (has_extras_) [[unlikely]] {
    present |= plan_.keys.perfect;
    allocates = !plan_.keys.perfect && admits(request, trip, place);
    if (count != 0 && books_.is_observed)
      report(request, trip, place, sent, present ? 0 : sent, allocates || present, kAsker);
  }
  const bool is_copy = kAsker == Asker::Above && where.is_copy;
  if (!is_copy) {
    Counters& counters = books_.tally.counters_of(request.from.account);
    count_in(counters, &Counters::l2_write_sectors, &LevelCounters::write_sectors) += count;
    count_in(counters, &Counters::l2_write_hits, &LevelCounters::write_hits) += present ? count : 0;
  }

  if (is_copy || plan_.passes_writes) {
    if (allocates && (request.whole != 0 || place.is_present())) hold(request, trip, place).valid |= request.whole;
    if (!is_copy) return pass_down(request, trip);
    const Ticks crossing = send_across(request, count, trip);
    return twin_->write<Asker::Twin>(request, where.in_twin(), trip) + crossing;
  }
  if (kAsker == Asker::Above && twin_ != nullptr) invalidate_copy(request, where);
  if (!allocates && !present) return pass_down(request, trip);
  if (allocates) write_home(request, trip, place);
  if (has_extras_) mark_served(trip, kAsker);
  return trip.at + hit_latency_;
}

template Ticks Cache::write<Cache::Asker::Above>(const LineRequest&, const Whereabouts&, Trip&);

void Cache::write_home(const LineRequest& request, Trip& trip, Place place) {
  hold(request, trip, place);
  written_bytes_.add(place.set, place.way, request);
  make_dirty(request, trip, place);
  if (!cleans_early_ && tags_.count_marked(place.set, kPartial) > partial_ways_)
    clean(request, trip, {place.set, tags_.oldest(place.set, kPartial)});
}

// Partly written lines and other dirty ones each have their own limit.
[[gnu::noinline]] void Cache::keep_room(const LineRequest& request, Trip& trip, std::uint32_t set) {
  const std::uint32_t partial = tags_.count_marked(set, kPartial);
  if (partial >= partial_ways_) {
    clean(request, trip, {set, tags_.oldest(set, kPartial)});
  } else if (tags_.count_marked(set, kDirty) - partial >= dirty_ways_) {
    clean(request, trip, {set, tags_.oldest(set, kDirty, kPartial)});
  }
}

// Writes back the dirty line that is first to leave, and returns the way that the miss can take.
std::uint32_t Cache::clean_victim(const LineRequest& request, Trip& trip, Place leaving) {
  // A miss does not wait for the write-back if another line can go.
  const bool may_stay = cleans_early_ && (tags_.marks(leaving.set, leaving.way) & kEvictFirst) == 0;
  const std::uint32_t other = may_stay ? tags_.oldest(leaving.set, 0, kDirty | kEvictLast) : TagArray::kAbsent;
  clean(request, trip, leaving);
  return other != TagArray::kAbsent ? other : leaving.way;
}

void Cache::make_dirty(const LineRequest& request, Trip& trip, Place place) {
  Rare& rare = rare_[tags_.slot(place.set, place.way)];
  const bool was_dirty = (tags_.marks(place.set, place.way) & kDirty) != 0;
  if (was_dirty && rare.writer == request.from.account && (request.sectors & ~rare.dirty) == 0) return;
  if (was_dirty) uncount_dirty(rare);
  rare.dirty = request.sectors | (was_dirty ? rare.dirty : 0);
  rare.writer = request.from.account;
  const unsigned count = count_sectors(rare.dirty);
  dirty_sectors_ += count;
  if (books_.tally.is_of_this_kernel(rare.writer)) own_dirty_sectors_ += count;
  if (was_dirty) return;
  const bool is_one_too_many = !cleans_early_ && tags_.count_marked(place.set, kDirty) >= dirty_ways_;
  tags_.mark(place.set, place.way, kDirty);
  if (is_one_too_many) clean(request, trip, {place.set, tags_.oldest(place.set, kDirty)});
}

void Cache::uncount_dirty(const Rare& rare) {
  dirty_sectors_ -= count_sectors(rare.dirty);
  if (books_.tally.is_of_this_kernel(rare.writer)) own_dirty_sectors_ -= count_sectors(rare.dirty);
}

// Writes a dirty line to the level below, in whole sectors, and leaves it here. Only the queueing holds the trip up.
void Cache::clean(const LineRequest& cause, Trip& trip, Place place) {
  Line& held = tags_.line(place.set, place.way);
  const Rare& rare = rare_[tags_.slot(place.set, place.way)];
  const Outcome before = trip.outcome;
  const auto ask = [&](AccessKind kind, SectorMask sectors, Purpose purpose) {
    LineRequest request = cause.follow_up(kind, held.number, sectors, purpose);
    request.from.account = rare.writer;
    below_[cause.from.cluster]->serve(request, trip);
  };
  if (const SectorMask unfilled = written_bytes_.partial(place.set, place.way); unfilled != 0) {
    ask(AccessKind::Read, unfilled, Purpose::Fill);
    held.valid |= unfilled;
    if (cleans_early_) tags_.touch(place.set, place.way);  // as any fill does
  }
  ask(AccessKind::Write, rare.dirty, Purpose::Demand);
  trip.outcome.served_by = before.served_by;
  trip.outcome.added_level = before.added_level;
  uncount_dirty(rare);
  tags_.unmark(place.set, place.way, kDirty | kPartial);
}

void Cache::flush(const LineRequest& cause, Trip& trip) {
  if (dirty_sectors_ == 0) return;
  tags_.for_each([&](std::uint32_t set, std::uint32_t way) {
    if ((tags_.marks(set, way) & kDirty) != 0) clean(cause, trip, {set, way});
  });
}

Ticks Cache::atomic(const LineRequest& request, const Whereabouts& where, Trip& trip, Asker asker) {
  const SectorMask sectors = request.sectors;
  const unsigned count = count_sectors(sectors);
  const bool is_copy = where.is_copy;
  clean_early(request, trip, where.set);
  Place place = locate(request.line, where.set);
  if (asker == Asker::Above) occupy_bank(request, trip, count, lookup_time_ + count * write_sector_time_);
  if (is_copy || plan_.passes_writes || plan_.is_private()) {
    // Another cache does the arithmetic, so what is here goes stale.
    if (place.is_present()) {
      if ((tags_.marks(place.set, place.way) & kDirty) != 0) clean(request, trip, place);
      tags_.line(place.set, place.way).valid &= ~sectors;
    }
    if (books_.is_observed && !is_copy) report(request, trip, place, sectors, sectors, false, asker);
    if (!is_copy) return pass_down(request, trip);
    const Ticks crossing = send_across(request, count, trip);
    return twin_->atomic(request, where.in_twin(), trip, Asker::Twin) + crossing;
  }
  if (twin_ != nullptr && asker == Asker::Above) invalidate_copy(request, where);
  if (has_extras_) mark_served(trip, asker);

  Bank& bank = banks_[map_.atomics_bank_in_slice(request.line, instance_)];
  bank.atomics.work_out(request, count * atomic_time_, atomic_latency_, trip);

  const SectorMask valid = place.is_present() ? tags_.line(place.set, place.way).valid : 0;
  const SectorMask missing = plan_.keys.perfect ? 0 : sectors & ~valid;
  Counters& counters = books_.tally.counters_of(request.from.account);
  count_in(counters, &Counters::l2_atomic_sectors, &LevelCounters::atomic_sectors) += count;
  count_in(counters, &Counters::l2_atomic_hits, &LevelCounters::atomic_hits) += count - count_sectors(missing);
  if (books_.is_observed) report(request, trip, place, sectors, missing, true, asker);
  Ticks done = trip.at + hit_latency_;
  if (plan_.keys.perfect) return done;
  Line& held = hold(request, trip, place);
  done = std::max(done, held.ready(trip.now));
  if (missing != 0) done = fetch(request, where, trip, held, missing, done, asker);
  make_dirty(request, trip, place);
  return done;
}

void Cache::place(std::uint64_t line, Placing placing, Ticks now) {
  const Whereabouts where = map_.whereabouts(line, instance_);
  Place place = locate(line, where.set);
  if (where.is_copy) {
    if (place.is_present()) tags_.drop(place.set, place.way);
    return;
  }
  const SectorMask all = sectors_of_line(shape_.line_size);
  if (tags_.has_policy()) tags_.announce(described({.line = line, .sectors = all, .kind = AccessKind::Copy}, now));
  expect({.line = line, .sectors = all, .whole = all, .kind = AccessKind::Copy});
  if (!place.is_present()) place.way = victim_in(place.set);
  if ((tags_.marks(place.set, place.way) & kDirty) != 0) uncount_dirty(rare_[tags_.slot(place.set, place.way)]);
  tags_.fill(place.set, place.way, line, now).valid = all;
  if (placing == Placing::FromHost) tags_.demote(place.set, place.way);
  if (placing == Placing::FromHost || plan_.passes_writes || dirty_ways_ == 0) return;

  // What it pushes out to the level below is no kernel's.
  if (tags_.count_marked(place.set, kDirty) >= dirty_ways_) {
    const std::uint32_t oldest = tags_.oldest(place.set, kDirty);
    uncount_dirty(rare_[tags_.slot(place.set, oldest)]);
    tags_.unmark(place.set, oldest, kDirty | kPartial);
  }
  rare_[tags_.slot(place.set, place.way)] = {.dirty = all};
  tags_.mark(place.set, place.way, kDirty);
  dirty_sectors_ += count_sectors(all);
}

}  // namespace warpline
