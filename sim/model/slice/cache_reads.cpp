// Reads and prefetches of Cache.
#include <algorithm>

#include "sim/model/slice/cache.h"

namespace warpline {

// Brings a line's absent sectors, and those that come with them. Returns when the line has them, no sooner than `done`.
Ticks Cache::fetch(const LineRequest& request, const Whereabouts& where, Trip& trip, Line& held, SectorMask absent,
                   Ticks done, Asker asker) {
  // A miss is widened where it enters L2, and an atomic that crosses to its home has not missed yet.
  unsigned shift = asker == Asker::Twin && request.kind == AccessKind::Atomic ? 0 : fetch_shift_;
  if (request.from.fetch_size > kSectorBytes && level_ < 0) [[unlikely]]
    shift = std::max(shift, std::min(log2_of(std::bit_floor(request.from.fetch_size)), line_shift_) - kSectorShift);
  const SectorMask fetched = widen(absent, shift) & ~held.valid;
  held.valid |= fetched;
  if (const SectorMask beside = fetched & ~absent; beside != 0) {
    if (request.kind == AccessKind::Read) held.recent |= beside;
    count_in(books_.tally.counters_of(request.from.account), &Counters::l2_overfetch_sectors,
             &LevelCounters::overfetch_sectors) += count_sectors(beside);
  }
  if (where.is_copy) {
    const Ticks crossing = fabric_->carry(1 - instance_, count_sectors(fetched), trip);
    done = std::max(done, twin_->read<Asker::Twin>(request.miss(fetched, request.purpose), where.in_twin(), trip) +
                              crossing + miss_latency_);
  } else {
    done = std::max(
        done,
        pass_down(request.miss(fetched, request.purpose == Purpose::Fill ? Purpose::Fill : Purpose::Demand), trip));
  }
  held.set_ready(done);
  return done;
}

[[gnu::always_inline]] inline void Cache::count_read(const LineRequest& request, unsigned sectors, SectorMask missing,
                                                     Asker asker) {
  Counters& counters = books_.tally.counters_of(request.from.account);
  const unsigned hits = sectors - count_sectors(missing);
  if (asker == Asker::Twin) {
    counters.fabric_read_sectors += sectors;
    counters.fabric_read_hits += hits;
  } else {
    count_in(counters, &Counters::l2_read_sectors, &LevelCounters::read_sectors) += sectors;
    count_in(counters, &Counters::l2_read_hits, &LevelCounters::read_hits) += hits;
  }
}

template <Cache::Asker kAsker>
Ticks Cache::read(const LineRequest& request, const Whereabouts& where, Trip& trip) {
  const bool is_prefetch = request.purpose == Purpose::Prefetch;
  const SectorMask sectors = request.sectors;
  const unsigned count = count_sectors(sectors);
  if constexpr (kAsker == Asker::Above)
    occupy_bank(request, trip, count, std::max(request.is_joined ? 0 : lookup_time_, count * sector_time_));

  clean_early(request, trip, where.set);
  Place place = locate(request.line, where.set);
  SectorMask absent = sectors;
  SectorMask missing = sectors;
  Ticks done = trip.at + hit_latency_;
  if (place.is_present()) {
    const Line& found = tags_.line(place.set, place.way);
    absent &= ~found.valid;
    // Had it come with the request that it joined, it would have missed with it.
    missing = absent | (request.is_joined ? sectors & found.recent : 0);
    done = std::max(done, found.ready(trip.now));
  }
  if (has_extras_ || is_prefetch) [[unlikely]]
    return read_with_extras(request, where, trip, {place, absent, missing, done}, kAsker);
  count_read(request, count, missing, kAsker);
  Line& held = hold(request, trip, place);
  held.recent &= ~sectors;
  return absent == 0 ? done : fetch(request, where, trip, held, absent, done, kAsker);
}

template Ticks Cache::read<Cache::Asker::Above>(const LineRequest&, const Whereabouts&, Trip&);

// The rest of read(), with observers, a perfect cache, admission or prefetches.
[[gnu::noinline]] Ticks Cache::read_with_extras(const LineRequest& request, const Whereabouts& where, Trip& trip,
                                                Finding found, Asker asker) {
  auto& [place, absent, missing, done] = found;
  const bool is_prefetch = request.purpose == Purpose::Prefetch;
  if (plan_.keys.perfect) missing = 0;
  mark_served(trip, asker);
  // A prefetch brings the SM nothing, and has its own counters.
  if (!is_prefetch || asker == Asker::Twin) count_read(request, count_sectors(request.sectors), missing, asker);
  const bool allocates = plan_.keys.perfect || admits(request, trip, place);
  if (books_.is_observed) report(request, trip, place, request.sectors, missing, allocates, asker);
  if (plan_.keys.perfect) return done;

  Line passing{.valid = static_cast<SectorMask>(~request.sectors)};  // it fetches nothing beside them
  Line& held = allocates ? hold(request, trip, place) : passing;
  held.recent &= ~request.sectors;
  const SectorMask had = held.valid;
  if (absent != 0) done = fetch(request, where, trip, held, absent, done, asker);
  if (asker == Asker::Twin) return done;

  bool used_prefetch = false;
  if (place.is_present()) {
    const Marks marks = tags_.marks(place.set, place.way);
    used_prefetch = (is_prefetch || (marks & kPrefetched) != 0) && track_prefetches(request, place, held.valid & ~had);
    if (admission_ && absent == 0 && !admission_->keeps(described(request, trip.now)) && (marks & kDirty) == 0)
      tags_.drop(place.set, place.way);
  }
  if (prefetcher_ != nullptr && !is_prefetch) run_prefetcher(request, trip, absent != 0 || used_prefetch);
  return done;
}

// Returns whether a read has used a prefetched sector.
bool Cache::track_prefetches(const LineRequest& request, Place place, SectorMask fetched) {
  Rare& rare = rare_[tags_.slot(place.set, place.way)];
  if ((tags_.marks(place.set, place.way) & kPrefetched) == 0) rare.prefetched = 0;
  if (request.purpose == Purpose::Prefetch) {
    count_in(books_.tally.counters_of(request.from.account), &Counters::l2_prefetch_sectors,
             &LevelCounters::prefetch_sectors) += count_sectors(fetched);
    rare.prefetched |= fetched;
    rare.prefetcher = request.from.account;
    tags_.mark(place.set, place.way, kPrefetched);
    has_prefetched_ = has_extras_ = true;
    return false;
  }
  const SectorMask used = rare.prefetched & request.sectors;
  count_in(books_.tally.counters_of(rare.prefetcher), &Counters::l2_prefetch_useful, &LevelCounters::prefetch_useful) +=
      count_sectors(used);
  rare.prefetched &= ~used;
  return used != 0;
}

void Cache::run_prefetcher(const LineRequest& request, const Trip& trip, bool missed) {
  std::vector<Address> lines;
  prefetcher_->observe(described(request, trip.now), missed, lines);
  for (const Address address : lines) {
    const std::uint64_t line = address >> line_shift_;
    SideTrip own(trip);
    slice_of_(line).read<Asker::Above>(
        request.follow_up(AccessKind::Read, line, sectors_of_line(shape_.line_size), Purpose::Prefetch),
        map_.whereabouts(line, instance_), own);
  }
}

}  // namespace warpline
