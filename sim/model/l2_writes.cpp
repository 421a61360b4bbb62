// Stores, atomics and write-backs of L2Cache.
#include <algorithm>

#include "sim/model/l2_cache.h"

namespace warpline {

Ticks L2Cache::write(Trip& trip, std::uint32_t near, std::uint64_t line, const Written& written) {
  if (!config_.on()) {
    write_uncached(trip, line, written);
    return trip.at + dram_latency_;
  }
  const std::uint32_t home = map_.home(line);
  trip.served_by = Level::NearL2;
  if (home != near) write_copy(trip, near, line, written);

  const SectorMask sent = written.sectors & ~written.merged;
  const unsigned count = count_sectors(sent);
  Place place = locate(line, home, false);
  const bool present = config_.perfect || place.way != TagArray::kAbsent;
  if (home == near) trip.bank = place.bank;
  trip.counters().l2_write_sectors += count;
  trip.counters().l2_write_hits += present ? count : 0;
  if (count != 0) {
    if (home == near) occupy_bank(trip, place, count, true);
    if (!observers_.empty()) report(trip, place, line, sent, present ? 0 : sent, true, home != near);
  }
  if (!config_.perfect) write_home(trip, place, line, written);
  return trip.at + hit_latency_ + (home != near ? far_latency_ : 0);
}

// A store passes through the SM's own partition, and leaves a clean copy there.
void L2Cache::write_copy(Trip& trip, std::uint32_t near, std::uint64_t line, const Written& written) {
  const SectorMask sent = written.sectors & ~written.merged;
  const unsigned count = count_sectors(sent);
  Place place = locate(line, near, true);
  trip.bank = place.bank;
  trip.served_by = Level::FarL2;
  trip.crossed_fabric = true;
  if (count != 0) {
    trip.counters().fabric_write_sectors += count;
    occupy_bank(trip, place, count, true);
    trip.pass(fabric_[near], count * fabric_sector_time_, Limit::Fabric);
    if (!observers_.empty()) report(trip, place, line, sent, place.way != TagArray::kAbsent ? 0 : sent, true, false);
  }
  if (!config_.perfect && (written.whole != 0 || place.way != TagArray::kAbsent)) {
    hold(trip, place, line).valid |= written.whole;
  }
}

void L2Cache::write_uncached(Trip& trip, std::uint64_t line, const Written& written) {
  const SectorMask sent = written.sectors & ~written.merged;
  trip.served_by = Level::Dram;
  if (const SectorMask partial = sent & ~written.whole; partial != 0) {
    trip.counters().dram_fill_sectors += count_sectors(partial);
    dram_.read(trip, line << line_shift_, partial, trip.counters());
  }
  if (sent != 0) dram_.write(trip, line << line_shift_, sent, trip.counters());
}

void L2Cache::write_home(Trip& trip, Place& place, std::uint64_t line, const Written& written) {
  if (config_.partitions > 1 && !trip.crossed_fabric) {
    // The other partition's copy is now stale.
    const Place copy = locate(line, 1 - place.partition, true);
    if (copy.way != TagArray::kAbsent) tags_.line(copy.set, copy.way).valid &= ~written.sectors;
  }
  hold(trip, place, line);
  const bool had_partial = (tags_.marks(place.set, place.way) & kPartial) != 0;
  written_bytes_.add(place.set, place.way, written);
  make_dirty(trip, place, written.sectors);
  if (!had_partial && (tags_.marks(place.set, place.way) & kPartial) != 0) queue_partial(trip, place.set, line);
}

void L2Cache::queue_partial(Trip& trip, std::uint32_t set, std::uint64_t line) {
  PartialLine due = {line + 1, set};  // 0 is none
  if (partial_lines_ > 0) {
    has_partial_ = true;
    std::swap(due, partial_ring_[oldest_partial_]);
    oldest_partial_ = oldest_partial_ + 1 == partial_lines_ ? 0 : oldest_partial_ + 1;
  }
  if (due.line == 0) return;
  const std::uint32_t way = tags_.find(due.set, due.line - 1);
  if (way != TagArray::kAbsent && (tags_.marks(due.set, way) & kPartial) != 0) clean(trip, due.set, way);
}

void L2Cache::make_dirty(Trip& trip, const Place& place, SectorMask sectors) {
  Rare& rare = rare_[tags_.slot(place.set, place.way)];
  const bool was_dirty = (tags_.marks(place.set, place.way) & kDirty) != 0;
  if (was_dirty) uncount_dirty(rare);
  rare.dirty = sectors | (was_dirty ? rare.dirty : 0);
  rare.writer = trip.account->id;
  dirty_sectors_ += count_sectors(rare.dirty);
  own_dirty_sectors_ += count_sectors(rare.dirty);
  if (was_dirty) return;
  tags_.mark(place.set, place.way, kDirty);
  if (tags_.count_marked(place.set, kDirty) > dirty_ways_) clean(trip, place.set, tags_.oldest(place.set, kDirty));
}

void L2Cache::uncount_dirty(const Rare& rare) {
  dirty_sectors_ -= count_sectors(rare.dirty);
  if (ledger_.is_of_this_kernel(rare.writer)) own_dirty_sectors_ -= count_sectors(rare.dirty);
}

// Writes a dirty line to DRAM and leaves it in the cache.
void L2Cache::clean(Trip& trip, std::uint32_t set, std::uint32_t way) {
  Line& held = tags_.line(set, way);
  const Rare& rare = rare_[tags_.slot(set, way)];
  Counters& counters = ledger_.counters_of(rare.writer);
  const SectorMask unfilled = written_bytes_.partial(set, way);
  if (unfilled != 0) {
    // DRAM's error-correcting code covers whole sectors.
    counters.dram_fill_sectors += count_sectors(unfilled);
    dram_.read(trip, held.number << line_shift_, unfilled, counters);
    held.valid |= unfilled;
  }
  dram_.write(trip, held.number << line_shift_, rare.dirty, counters);
  uncount_dirty(rare);
  tags_.unmark(set, way, kDirty | kPartial);
}

Ticks L2Cache::atomic(Trip& trip, std::uint32_t near, std::uint64_t line, SectorMask sectors) {
  Counters& counters = trip.counters();
  if (!config_.on()) {
    write_uncached(trip, line, {.sectors = sectors});
    return trip.at + dram_latency_;
  }
  const unsigned count = count_sectors(sectors);
  const std::uint32_t home = map_.home(line);
  Place place = locate(line, home, false);
  if (home == near) occupy_bank(trip, place, count, true);
  trip.served_by = home == near ? Level::NearL2 : Level::FarL2;
  counters.l2_atomic_sectors += count;
  if (config_.partitions > 1) {
    const Place copy = locate(line, 1 - home, true);
    if (copy.way != TagArray::kAbsent) tags_.line(copy.set, copy.way).valid &= ~sectors;
    if (home != near) {
      trip.crossed_fabric = true;
      counters.fabric_write_sectors += count;
      occupy_bank(trip, copy, count, true);
      trip.pass(fabric_[near], count * fabric_sector_time_, Limit::Fabric);
    }
  }
  const std::uint64_t lines_in_unit = std::max<Bytes>(config_.atomic_interleave >> line_shift_, 1);
  Bank& bank = banks_[map_.bank(line & ~(lines_in_unit - 1), home)];
  const bool needs_previous_result = bank.atomic_line == line && (bank.atomic_sectors & sectors) != 0;
  bank.atomic_line = line;
  bank.atomic_sectors = sectors;
  trip.pass(bank.arithmetic, std::max(needs_previous_result ? atomic_latency_ : 0, count * atomic_time_),
            Limit::L2Bank);

  const SectorMask valid = place.way != TagArray::kAbsent ? tags_.line(place.set, place.way).valid : 0;
  const SectorMask missing = config_.perfect ? 0 : sectors & ~valid;
  counters.l2_atomic_hits += count - count_sectors(missing);
  if (!observers_.empty()) report(trip, place, line, sectors, missing, true, false);
  Ticks done = trip.at + hit_latency_;
  if (!config_.perfect) {
    Line& held = hold(trip, place, line);
    done = std::max(done, held.ready(trip.now));
    if (missing != 0) {
      const SectorMask fetched = widen(missing, fetch_shift_) & ~held.valid;
      counters.l2_overfetch_sectors += count_sectors(fetched & ~missing);
      held.valid |= fetched;
      done = std::max(done, fetch(trip, home, home, line, fetched));
      held.set_ready(done);
    }
    make_dirty(trip, place, sectors);
  }
  return done + (home != near ? far_latency_ : 0);
}

void L2Cache::place(Address base, Bytes size, Ticks now) {
  if (!config_.on() || config_.perfect || size == 0) return;
  const std::uint64_t last = (base + std::min(size - 1, ~base)) >> line_shift_;
  // Of a longer range only the end remains.
  const std::uint64_t count = std::min<std::uint64_t>(last - (base >> line_shift_) + 1, 2 * tags_.slot(map_.sets(), 0));
  for (std::uint64_t line = last + 1 - count; line <= last; ++line) {
    const std::uint32_t home = map_.home(line);
    if (config_.partitions > 1) {
      const Place copy = locate(line, 1 - home, true);
      if (copy.way != TagArray::kAbsent) tags_.drop(copy.set, copy.way);
    }
    const Place place = locate(line, home, false);
    const std::uint32_t way = place.way != TagArray::kAbsent ? place.way : tags_.victim(place.set);
    if ((tags_.marks(place.set, way) & kDirty) != 0) uncount_dirty(rare_[tags_.slot(place.set, way)]);
    tags_.fill(place.set, way, line, now).valid = sectors_of_line(config_.line_size);
  }
}

}  // namespace warpline
