// Lookups and reads. Writes are in cache_writes.cpp.
#include "sim/model/slice/cache.h"

#include <algorithm>

namespace warpline {
namespace {

std::uint32_t share_of_ways(double share, const L2Config& keys) {
  return static_cast<std::uint32_t>(std::lround(share * keys.ways));
}

double persisting_share(const L2Config& keys) {
  constexpr double kDefault = 0.75;
  return keys.persist_size == 0 ? kDefault : static_cast<double>(keys.persist_size) / static_cast<double>(keys.size);
}

}  // namespace

Cache::Cache(const Setting& setting, Route below)
    : plan_(setting.plan),
      map_(setting.map),
      slice_(setting.slice),
      instance_(setting.instance),
      books_(setting.books),
      below_(std::move(below)),
      shape_{map_.sets_in_slice(), plan_.keys.ways, setting.seed, plan_.keys.line_size},
      tags_(shape_, plan_.keys.replacement, setting.arena),
      rare_(setting.arena.take<Rare>(tags_.slot(shape_.sets, 0), Arena::Use::Sometimes)),
      written_bytes_(tags_, shape_.line_size, setting.arena),
      partial_queue_(static_cast<std::size_t>(plan_.keys.partial_share * static_cast<double>(rare_.size())),
                     setting.arena),
      banks_(map_.banks_in_slice(instance_)),
      admission_(make_admission_policy(plan_.keys.admission, shape_)),
      line_shift_(log2_of(shape_.line_size)),
      fetch_shift_(log2_of(std::min(plan_.keys.fetch_size, shape_.line_size) / kSectorBytes)),
      hit_latency_(ticks(plan_.keys.latency)),
      miss_latency_(ticks(plan_.miss_latency)),
      lookup_time_(ticks(plan_.keys.request_interval)),
      sector_time_(ticks(kSectorBytes / plan_.keys.bytes_per_cycle)),
      write_sector_time_(ticks(kSectorBytes / plan_.keys.write_bytes_per_cycle)),
      atomic_time_(ticks(plan_.keys.atomic_interval)),
      atomic_latency_(ticks(plan_.keys.atomic_latency)),
      dirty_ways_(plan_.keys.write_policy == L2WritePolicy::Back ? share_of_ways(plan_.keys.dirty_share, plan_.keys)
                                                                 : 0),
      persisting_ways_(std::max(1U, share_of_ways(persisting_share(plan_.keys), plan_.keys))) {}

void Cache::pair_with(Cache& twin, MemoryLevel& fabric) {
  twin_ = &twin;
  fabric_ = &fabric;
}

void Cache::use_prefetcher(Prefetcher* prefetcher, std::function<Cache&(std::uint64_t)> slice_of) {
  prefetcher_ = prefetcher;
  slice_of_ = std::move(slice_of);
}

void Cache::restart() {
  std::ranges::fill(banks_, Bank{});
  own_dirty_sectors_ = 0;
  if (plan_.is_private()) clear();
}

void Cache::clear() {
  tags_.clear();
  partial_queue_.clear();
  admission_ = make_admission_policy(plan_.keys.admission, shape_);
  dirty_sectors_ = 0;
}

void Cache::persist(Address base, Bytes size) {
  window_first_ = base >> line_shift_;
  window_lines_ = size == 0 ? 0 : ((base + size - 1) >> line_shift_) - window_first_ + 1;
}

Ticks Cache::serve(const LineRequest& request, Trip& trip) {
  if (request.kind == AccessKind::Read) {
    // The instruction asks for its line in L2.
    return request.purpose == Purpose::Prefetch && plan_.is_before_l2 ? pass_on(request, trip, false)
                                                                      : read(request, trip);
  }
  if (request.kind == AccessKind::Write) return write(request, trip);
  return request.kind == AccessKind::Atomic ? atomic(request, trip) : take_victim(request, trip);
}

void Cache::occupy_bank(const LineRequest& request, Trip& trip, unsigned sectors) {
  if (request.has_crossed) return;
  const std::uint32_t number = map_.bank_in_slice(request.line, instance_);
  Bank& bank = banks_[number];
  bank.sectors += sectors;
  if (books_.is_observed && plan_.level < 0) trip.bank = map_.bank_numbered(number, slice_, instance_);
  // A store's data follows its request into the bank; a read's leaves the other way.
  const Ticks lookup = request.is_joined ? 0 : lookup_time_;
  const bool is_read = request.kind == AccessKind::Read;
  trip.pass(bank.port, is_read ? std::max(lookup, sectors * sector_time_) : lookup + sectors * write_sector_time_,
            Limit::L2Bank);
}

void Cache::mark_served(const LineRequest& request, Trip& trip) const {
  trip.served_by = plan_.level >= 0 ? Level::Added : request.has_crossed ? Level::FarL2 : Level::NearL2;
  trip.added_level = static_cast<std::uint8_t>(std::max(plan_.level, 0));
}

Ticks Cache::pass_on(const LineRequest& request, Trip& trip, bool is_copy) {
  return (is_copy ? fabric_ : below_[request.cluster])->serve(request, trip) + miss_latency_;
}

Priority Cache::priority_of(const LineRequest& request) const {
  if (request.line - window_first_ >= window_lines_) return request.priority;
  constexpr std::uint32_t kSteps = 1U << 16U;
  return pick(scramble(request.line), kSteps) < plan_.keys.persist_ratio * kSteps ? Priority::EvictLast
                                                                                  : Priority::EvictFirst;
}

void Cache::apply_priority(const Place& place, Priority priority) {
  if (priority != Priority::EvictLast) return tags_.mark(place.set, place.way, kEvictFirst);
  tags_.mark(place.set, place.way, kEvictLast);
  if (tags_.count_marked(place.set, kEvictLast) > persisting_ways_) {
    tags_.unmark(place.set, tags_.oldest(place.set, kEvictLast), kEvictLast);
  }
}

void Cache::evict(const LineRequest& cause, Trip& trip, const Place& place) {
  if (tags_.is_empty(place.set, place.way)) return;
  const Line& leaving = tags_.line(place.set, place.way);
  if ((tags_.marks(place.set, place.way) & kDirty) != 0) {
    clean(cause, trip, place);
  } else if (plan_.sends_victims && leaving.valid != 0 && is_home_of(leaving.number)) {
    Trip own = trip;
    below_[cause.cluster]->serve(cause.follow_up(AccessKind::Victim, leaving.number, leaving.valid), own);
  }
  if (admission_) admission_->evicted(leaving.number << line_shift_);
}

// Makes the line present and, unless the instruction says otherwise, the latest used.
Line& Cache::hold(const LineRequest& request, Trip& trip, Place& place) {
  const Priority priority = priority_of(request);
  tags_.announce([&] { return described(request, trip.now); });
  if (!place.is_present()) {
    place.way = tags_.victim(place.set);
    if ((tags_.marks(place.set, place.way) & kDirty) != 0 || plan_.sends_victims || admission_)
      evict(request, trip, place);
    tags_.fill(place.set, place.way, request.line, trip.now);
  } else if (priority != Priority::Unchanged) {
    tags_.unmark(place.set, place.way, kEvictFirst);
    tags_.touch(place.set, place.way);
  }
  if (priority != Priority::Normal && priority != Priority::Unchanged) apply_priority(place, priority);
  return tags_.line(place.set, place.way);
}

void Cache::report(const LineRequest& request, const Trip& trip, const Place& place, SectorMask wanted,
                   SectorMask missing, bool allocates) const {
  const bool is_secondary = request.has_crossed && request.kind != AccessKind::Atomic;
  books_.events.emplace_back(
      LevelLookup{plan_.level,
                  {instance_, map_.bank(request.line, instance_), request.site, request.line << line_shift_, wanted,
                   missing, place.is_present(), request.kind != AccessKind::Read, allocates, is_secondary,
                   request.purpose == Purpose::Prefetch, cycles(trip.at), request.is_joined}});
}

Ticks Cache::read(const LineRequest& request, Trip& trip) {
  const SectorMask sectors = request.sectors;
  const unsigned count = count_sectors(sectors);
  const bool is_copy = !is_home_of(request.line);
  Place place = locate(request.line, is_copy);
  occupy_bank(request, trip, count);
  mark_served(request, trip);

  SectorMask absent = plan_.keys.perfect ? 0 : sectors;
  SectorMask missing = absent;
  Ticks done = trip.at + hit_latency_;
  if (place.is_present()) {
    const Line& found = tags_.line(place.set, place.way);
    absent &= ~found.valid;
    // Had it come with the request that it joined, it would have missed with it.
    missing = absent | (request.is_joined ? sectors & found.recent : 0);
    done = std::max(done, found.ready(trip.now));
  }
  Counters& counters = books_.tally.counters_of(request.account);
  const bool is_prefetch = request.purpose == Purpose::Prefetch;
  if (request.has_crossed) {
    counters.fabric_read_sectors += count;
    counters.fabric_read_hits += count - count_sectors(missing);
  } else if (!is_prefetch) {  // which brings the SM nothing, and has its own counters
    count_in(counters, &Counters::l2_read_sectors, &LevelCounters::read_sectors) += count;
    count_in(counters, &Counters::l2_read_hits, &LevelCounters::read_hits) += count - count_sectors(missing);
  }
  const bool allocates = plan_.keys.perfect || admits(request, trip, place);
  if (books_.is_observed) report(request, trip, place, sectors, missing, allocates);
  if (plan_.keys.perfect) return done;

  Line passing{};
  Line& held = allocates ? hold(request, trip, place) : passing;
  held.recent &= ~sectors;
  SectorMask fetched = 0;
  if (absent != 0) {
    if (!allocates) held.valid = static_cast<SectorMask>(~sectors);  // it fetches nothing beside them
    done = std::max(done, fetch(request, trip, held, absent, is_copy, fetched));
    held.recent |= fetched & ~absent;
    held.set_ready(done);
  }
  if (request.has_crossed || !place.is_present()) {
    if (prefetcher_ != nullptr && !is_prefetch && !request.has_crossed) run_prefetcher(request, trip, true);
    return done;
  }
  const Marks marks = tags_.marks(place.set, place.way);
  const bool used_prefetch = (is_prefetch || (marks & kPrefetched) != 0) && track_prefetches(request, place, fetched);
  if (admission_ && absent == 0 && !admission_->keeps(described(request, trip.now)) && (marks & kDirty) == 0)
    tags_.drop(place.set, place.way);
  if (prefetcher_ != nullptr && !is_prefetch) run_prefetcher(request, trip, absent != 0 || used_prefetch);
  return done;
}

Ticks Cache::fetch(const LineRequest& request, Trip& trip, Line& held, SectorMask absent, bool is_copy,
                   SectorMask& fetched) {
  const bool has_wish = request.fetch_size > kSectorBytes && plan_.level < 0;
  const unsigned shift = has_wish
                             ? std::max(fetch_shift_, std::min(log2_of(request.fetch_size), line_shift_) - kSectorShift)
                             : fetch_shift_;
  fetched = widen(absent, shift) & ~held.valid;
  held.valid |= fetched;
  count_in(books_.tally.counters_of(request.account), &Counters::l2_overfetch_sectors,
           &LevelCounters::overfetch_sectors) += count_sectors(fetched & ~absent);
  LineRequest miss = request;
  miss.kind = AccessKind::Read;
  miss.sectors = fetched;
  miss.has_crossed = false;
  if (!is_copy && miss.purpose == Purpose::Prefetch) miss.purpose = Purpose::Demand;
  return pass_on(miss, trip, is_copy);
}

// Returns whether a read has used a prefetched sector.
bool Cache::track_prefetches(const LineRequest& request, const Place& place, SectorMask fetched) {
  Rare& rare = rare_[tags_.slot(place.set, place.way)];
  if ((tags_.marks(place.set, place.way) & kPrefetched) == 0) rare.prefetched = 0;
  if (request.purpose == Purpose::Prefetch) {
    count_in(books_.tally.counters_of(request.account), &Counters::l2_prefetch_sectors,
             &LevelCounters::prefetch_sectors) += count_sectors(fetched);
    rare.prefetched |= fetched;
    rare.prefetcher = request.account;
    tags_.mark(place.set, place.way, kPrefetched);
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
    Trip own = trip;
    slice_of_(line).read(
        request.follow_up(AccessKind::Read, line, sectors_of_line(shape_.line_size), Purpose::Prefetch), own);
  }
}

Ticks Cache::take_victim(const LineRequest& request, Trip& trip) {
  const unsigned count = count_sectors(request.sectors);
  Place place = locate(request.line, false);
  occupy_bank(request, trip, count);
  books_.tally.counters_of(request.account).levels[plan_.level].victim_sectors += count;
  const bool allocates = !plan_.keys.perfect && admits(request, trip, place);
  if (books_.is_observed)
    report(request, trip, place, request.sectors, place.is_present() ? 0 : request.sectors, allocates);
  if (allocates) hold(request, trip, place).valid |= request.sectors;
  return trip.at + hit_latency_;
}

void Cache::for_each_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit) {
  tags_.for_each_in(set, [&](std::uint32_t way) {
    const Line& held = tags_.line(set, way);
    visit(held.number << line_shift_, held.valid | written_bytes_.partial(set, way));
  });
}

}  // namespace warpline
