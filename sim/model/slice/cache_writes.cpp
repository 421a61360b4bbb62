// Stores, atomics and write-backs of Cache.
#include <algorithm>

#include "sim/model/slice/cache.h"

namespace warpline {

Ticks Cache::write(const LineRequest& request, Trip& trip) {
  const SectorMask sent = request.sectors & ~request.merged;
  const unsigned count = count_sectors(sent);
  const bool is_copy = !is_home_of(request.line);
  Place place = locate(request.line, is_copy);
  const bool present = plan_.keys.perfect || place.is_present();
  if (!is_copy) {
    Counters& counters = books_.tally.counters_of(request.account);
    count_in(counters, &Counters::l2_write_sectors, &LevelCounters::write_sectors) += count;
    count_in(counters, &Counters::l2_write_hits, &LevelCounters::write_hits) += present ? count : 0;
  }
  if (count != 0) occupy_bank(request, trip, count);
  const bool allocates = !plan_.keys.perfect && admits(request, trip, place);
  if (count != 0 && books_.is_observed) report(request, trip, place, sent, present ? 0 : sent, allocates || present);

  if (is_copy || plan_.passes_writes) {
    if (allocates && (request.whole != 0 || place.is_present())) hold(request, trip, place).valid |= request.whole;
    return pass_on(request, trip, is_copy);
  }
  if (twin_ != nullptr && !request.has_crossed) twin_->invalidate_copy(request.line, request.sectors);
  if (!allocates && !present) {
    LineRequest passing = request;
    passing.has_crossed = false;
    return pass_on(passing, trip, false);
  }
  if (allocates) write_home(request, trip, place);
  mark_served(request, trip);
  return trip.at + hit_latency_;
}

void Cache::invalidate_copy(std::uint64_t line, SectorMask sectors) {
  const Place copy = locate(line, true);
  if (copy.is_present()) tags_.line(copy.set, copy.way).valid &= ~sectors;
}

void Cache::write_home(const LineRequest& request, Trip& trip, Place& place) {
  hold(request, trip, place);
  const bool had_partial = (tags_.marks(place.set, place.way) & kPartial) != 0;
  written_bytes_.add(place.set, place.way, request);
  make_dirty(request, trip, place);
  if (had_partial || (tags_.marks(place.set, place.way) & kPartial) == 0) return;
  const std::optional<PartialQueue::Entry> due = partial_queue_.add(request.line, place.set);
  tags_.preload_set(partial_queue_.coming_set());
  const std::uint32_t way = due ? tags_.find(due->set, due->line) : TagArray::kAbsent;
  if (way != TagArray::kAbsent && (tags_.marks(due->set, way) & kPartial) != 0) clean(request, trip, {due->set, way});
}

void Cache::make_dirty(const LineRequest& request, Trip& trip, const Place& place) {
  Rare& rare = rare_[tags_.slot(place.set, place.way)];
  const bool was_dirty = (tags_.marks(place.set, place.way) & kDirty) != 0;
  if (was_dirty) uncount_dirty(rare);
  rare.dirty = request.sectors | (was_dirty ? rare.dirty : 0);
  rare.writer = request.account;
  dirty_sectors_ += count_sectors(rare.dirty);
  if (books_.tally.is_of_this_kernel(rare.writer)) own_dirty_sectors_ += count_sectors(rare.dirty);
  if (was_dirty) return;
  tags_.mark(place.set, place.way, kDirty);
  if (tags_.count_marked(place.set, kDirty) > dirty_ways_)
    clean(request, trip, {place.set, tags_.oldest(place.set, kDirty)});
}

void Cache::uncount_dirty(const Rare& rare) {
  dirty_sectors_ -= count_sectors(rare.dirty);
  if (books_.tally.is_of_this_kernel(rare.writer)) own_dirty_sectors_ -= count_sectors(rare.dirty);
}

// Writes a dirty line to the level below, in whole sectors, and leaves it here. Only the queueing holds the trip up.
void Cache::clean(const LineRequest& cause, Trip& trip, const Place& place) {
  Line& held = tags_.line(place.set, place.way);
  const Rare& rare = rare_[tags_.slot(place.set, place.way)];
  const Trip before = trip;
  const auto ask = [&](AccessKind kind, SectorMask sectors, Purpose purpose) {
    LineRequest request = cause.follow_up(kind, held.number, sectors, purpose);
    request.account = rare.writer;
    below_[cause.cluster]->serve(request, trip);
  };
  if (const SectorMask unfilled = written_bytes_.partial(place.set, place.way); unfilled != 0) {
    ask(AccessKind::Read, unfilled, Purpose::Fill);
    held.valid |= unfilled;
  }
  ask(AccessKind::Write, rare.dirty, Purpose::Demand);
  trip.served_by = before.served_by;
  trip.added_level = before.added_level;
  uncount_dirty(rare);
  tags_.unmark(place.set, place.way, kDirty | kPartial);
}

void Cache::flush(const LineRequest& cause, Trip& trip) {
  if (dirty_sectors_ == 0) return;
  tags_.for_each([&](std::uint32_t set, std::uint32_t way) {
    if ((tags_.marks(set, way) & kDirty) != 0) clean(cause, trip, {set, way});
  });
}

Ticks Cache::atomic(const LineRequest& request, Trip& trip) {
  const SectorMask sectors = request.sectors;
  const unsigned count = count_sectors(sectors);
  const bool is_copy = !is_home_of(request.line);
  Place place = locate(request.line, is_copy);
  occupy_bank(request, trip, count);
  if (is_copy || plan_.passes_writes || plan_.is_private()) {
    // Another cache does the arithmetic, so what is here goes stale.
    if (place.is_present()) {
      if ((tags_.marks(place.set, place.way) & kDirty) != 0) clean(request, trip, place);
      tags_.line(place.set, place.way).valid &= ~sectors;
    }
    if (books_.is_observed && !is_copy) report(request, trip, place, sectors, sectors, false);
    return pass_on(request, trip, is_copy);
  }
  if (twin_ != nullptr && !request.has_crossed) twin_->invalidate_copy(request.line, sectors);
  mark_served(request, trip);

  const std::uint64_t lines_in_unit = std::max<Bytes>(plan_.keys.atomic_interleave >> line_shift_, 1);
  Bank& bank = banks_[map_.bank_in_slice(request.line & ~(lines_in_unit - 1), instance_)];
  const bool needs_previous_result = bank.atomic_line == request.line && (bank.atomic_sectors & sectors) != 0;
  bank.atomic_line = request.line;
  bank.atomic_sectors = sectors;
  trip.pass(bank.arithmetic, std::max(needs_previous_result ? atomic_latency_ : 0, count * atomic_time_),
            Limit::L2Bank);

  const SectorMask valid = place.is_present() ? tags_.line(place.set, place.way).valid : 0;
  const SectorMask missing = plan_.keys.perfect ? 0 : sectors & ~valid;
  Counters& counters = books_.tally.counters_of(request.account);
  count_in(counters, &Counters::l2_atomic_sectors, &LevelCounters::atomic_sectors) += count;
  count_in(counters, &Counters::l2_atomic_hits, &LevelCounters::atomic_hits) += count - count_sectors(missing);
  if (books_.is_observed) report(request, trip, place, sectors, missing, true);
  Ticks done = trip.at + hit_latency_;
  if (plan_.keys.perfect) return done;
  Line& held = hold(request, trip, place);
  done = std::max(done, held.ready(trip.now));
  if (SectorMask fetched = 0; missing != 0) {
    done = std::max(done, fetch(request, trip, held, missing, false, fetched));
    held.set_ready(done);
  }
  make_dirty(request, trip, place);
  return done;
}

void Cache::place(std::uint64_t line, Ticks now) {
  const bool is_copy = !is_home_of(line);
  Place place = locate(line, is_copy);
  if (is_copy) {
    if (place.is_present()) tags_.drop(place.set, place.way);
    return;
  }
  const SectorMask all = sectors_of_line(shape_.line_size);
  tags_.announce([&] { return described({.line = line, .sectors = all, .kind = AccessKind::Copy}, now); });
  if (!place.is_present()) place.way = tags_.victim(place.set);
  if ((tags_.marks(place.set, place.way) & kDirty) != 0) uncount_dirty(rare_[tags_.slot(place.set, place.way)]);
  tags_.fill(place.set, place.way, line, now).valid = all;
}

}  // namespace warpline
