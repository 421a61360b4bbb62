// Which lines a Cache holds. Its reads are in cache_reads.cpp, its writes in cache_writes.cpp, and the optimal policy
// in cache_optimal.cpp.
#include "sim/model/slice/cache.h"

#include <algorithm>

namespace warpline {
namespace {

std::uint32_t share_of_ways(double share, const L2Config& keys) {
  return static_cast<std::uint32_t>(std::lround(share * keys.ways));
}

// The optimal policy is the cache's own work, and its first pass runs as LRU.
std::string_view policy_of_tags(const L2Config& keys) {
  return keys.replacement == "optimal" ? std::string_view("lru") : keys.replacement;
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
      level_(plan_.level),
      books_(setting.books),
      below_(std::move(below)),
      shape_{map_.sets_in_slice(), plan_.keys.ways, setting.seed, plan_.keys.line_size},
      tags_(shape_, policy_of_tags(plan_.keys), setting.arena),
      rare_(setting.arena.take<Rare>(tags_.slot(shape_.sets, 0), Arena::Use::Sometimes)),
      written_bytes_(tags_, shape_.line_size, setting.arena),
      banks_(map_.banks_in_slice(instance_)),
      admission_(make_admission_policy(plan_.keys.admission, shape_)),
      line_shift_(log2_of(shape_.line_size)),
      fetch_shift_(log2_of(std::min(plan_.keys.fetch_size, shape_.line_size) / kSectorBytes)),
      hit_latency_(ticks(plan_.keys.latency)),
      miss_latency_(ticks(plan_.miss_latency)),
      lookup_time_(ticks(plan_.keys.request_interval)),
      sector_time_(ticks(kSectorBytes / plan_.keys.bytes_per_cycle)),
      write_sector_time_(ticks(kSectorBytes / plan_.keys.write_bytes_per_cycle)),
      partial_time_(ticks(plan_.keys.partial_interval)),
      atomic_time_(ticks(plan_.keys.atomic_interval)),
      atomic_latency_(ticks(plan_.keys.atomic_latency)),
      dirty_ways_(plan_.keys.write_policy == L2WritePolicy::Back ? share_of_ways(plan_.keys.dirty_share, plan_.keys)
                                                                 : 0),
      partial_ways_(share_of_ways(plan_.keys.partial_share, plan_.keys)),
      cleans_early_(plan_.keys.cleans_early && dirty_ways_ > 0 && partial_ways_ > 0),
      persisting_ways_(std::max(1U, share_of_ways(persisting_share(plan_.keys), plan_.keys))) {
  note_extras();
}

void Cache::pair_with(Cache& twin, Fabric& fabric) {
  twin_ = &twin;
  fabric_ = &fabric;
}

void Cache::use_prefetcher(Prefetcher* prefetcher, std::function<Cache&(std::uint64_t)> slice_of) {
  prefetcher_ = prefetcher;
  slice_of_ = std::move(slice_of);
  note_extras();
}

void Cache::restart() {
  std::ranges::fill(banks_, Bank{});
  own_dirty_sectors_ = 0;
  if (plan_.is_private()) clear();
  note_extras();
}

void Cache::clear() {
  tags_.clear();
  admission_ = make_admission_policy(plan_.keys.admission, shape_);
  dirty_sectors_ = 0;
}

void Cache::persist(Address base, Bytes size) {
  window_first_ = base >> line_shift_;
  window_lines_ = size == 0 ? 0 : (last_address(base, size) >> line_shift_) - window_first_ + 1;
  note_extras();
}

void Cache::note_extras() {
  has_extras_ = books_.is_observed || plan_.keys.perfect || admission_ || prefetcher_ != nullptr || has_prefetched_;
  holds_by_policy_ = admission_ || plan_.sends_victims || window_lines_ > 0 || knows_future_;
}

Ticks Cache::serve(const LineRequest& request, Trip& trip) {
  expect(request);
  return serve(request, map_.whereabouts(request.line, instance_), trip);
}

void Cache::mark_served(Trip& trip, Asker asker) const {
  trip.outcome.served_by = level_ >= 0 ? Level::Added : asker == Asker::Twin ? Level::FarL2 : Level::NearL2;
  trip.outcome.added_level = static_cast<std::uint8_t>(std::max(level_, 0));
}

Priority Cache::priority_of(const LineRequest& request) const {
  if (request.line - window_first_ >= window_lines_) return request.from.priority;
  constexpr std::uint32_t kSteps = 1U << 16U;
  return pick(scramble(request.line), kSteps) < plan_.keys.persist_ratio * kSteps ? Priority::EvictLast
                                                                                  : Priority::EvictFirst;
}

void Cache::apply_priority(Place place, Priority priority) {
  if (priority != Priority::EvictLast) return tags_.mark(place.set, place.way, kEvictFirst);
  tags_.mark(place.set, place.way, kEvictLast);
  if (tags_.count_marked(place.set, kEvictLast) > persisting_ways_) {
    tags_.unmark(place.set, tags_.oldest(place.set, kEvictLast), kEvictLast);
  }
}

void Cache::evict(const LineRequest& cause, Trip& trip, Place place) {
  if (tags_.is_empty(place.set, place.way)) return;
  const Line& leaving = tags_.line(place.set, place.way);
  if ((tags_.marks(place.set, place.way) & kDirty) != 0) {
    clean(cause, trip, place);
  } else if (plan_.sends_victims && leaving.valid != 0 && map_.home(leaving.number, instance_) == instance_) {
    SideTrip own(trip);
    below_[cause.from.cluster]->serve(cause.follow_up(AccessKind::Victim, leaving.number, leaving.valid), own);
  }
  if (admission_) admission_->evicted(leaving.number << line_shift_);
}

// As hold(), in every case. Returns the line's way.
[[gnu::noinline]] std::uint32_t Cache::hold_by_policy(const LineRequest& request, Trip& trip, Place place) {
  const Priority priority = priority_of(request);
  if (tags_.has_policy()) tags_.announce(described(request, trip.now));
  if (!place.is_present()) {
    place.way = victim_in(place.set);
    if (cleans_early_ && !knows_future_ && (tags_.marks(place.set, place.way) & kDirty) != 0)
      place.way = clean_victim(request, trip, place);
    if ((tags_.marks(place.set, place.way) & kDirty) != 0 || plan_.sends_victims || admission_)
      evict(request, trip, place);
    tags_.fill(place.set, place.way, request.line, trip.now);
  } else if (priority != Priority::Unchanged) {
    tags_.unmark(place.set, place.way, kEvictFirst);
    tags_.touch(place.set, place.way);
  }
  if (priority != Priority::Normal && priority != Priority::Unchanged) apply_priority(place, priority);
  return place.way;
}

void Cache::report(const LineRequest& request, const Trip& trip, Place place, SectorMask wanted, SectorMask missing,
                   bool allocates, Asker asker) const {
  const bool is_secondary = asker == Asker::Twin && request.kind != AccessKind::Atomic;
  books_.events.emplace_back(
      LevelLookup{plan_.level,
                  {instance_, map_.bank(request.line, instance_), request.from.site, request.line << line_shift_,
                   wanted, missing, place.is_present(), request.kind != AccessKind::Read, allocates, is_secondary,
                   request.purpose == Purpose::Prefetch, cycles(trip.at), request.is_joined}});
}

Ticks Cache::take_victim(const LineRequest& request, const Whereabouts& where, Trip& trip) {
  const unsigned count = count_sectors(request.sectors);
  Place place = locate(request.line, where.set);
  occupy_bank(request, trip, count, lookup_time_ + count * write_sector_time_);
  books_.tally.counters_of(request.from.account).levels[plan_.level].victim_sectors += count;
  const bool allocates = !plan_.keys.perfect && admits(request, trip, place);
  if (books_.is_observed)
    report(request, trip, place, request.sectors, place.is_present() ? 0 : request.sectors, allocates, Asker::Above);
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
