#include "sim/model/l1_cache.h"

#include <algorithm>

namespace warpline {

L1Cache::L1Cache(const Config& config, const L1Config& cache, Bytes size, bool read_only, Crossbar& crossbar,
                 Ledger& ledger, const Observers& observers)
    : crossbar_(crossbar),
      ledger_(ledger),
      observers_(observers),
      size_(size),
      read_only_(read_only),
      perfect_(cache.perfect),
      line_shift_(log2_of(cache.line_size)),
      fill_shift_(log2_of(std::min(cache.sector_size, cache.line_size) / kSectorBytes)),
      latency_(ticks(cache.latency)),
      ways_(static_cast<std::uint32_t>(std::clamp<Bytes>(size / cache.line_size, 1, cache.ways))),
      sets_(static_cast<std::uint32_t>(std::max<Bytes>(size / cache.line_size / ways_, 1))),
      index_(cache.set_index, sets_),
      tags_({config.sm.count * sets_, ways_, std::uint64_t{config.gpu.seed} + (read_only ? 2 : 1)}, cache.replacement),
      rare_(tags_.slot(tags_.sets(), 0)),
      outgoing_(config.sm.count, MergeQueue(cache.merge_entries, ticks(cache.merge_window))),
      prefetcher_(cache) {}

void L1Cache::clear() {
  tags_.clear();
  prefetcher_.restart();
  has_dirty_ = false;
}

void L1Cache::report(const Trip& trip, std::uint64_t line, SectorMask wanted, SectorMask missing, bool present,
                     bool write, bool allocates) const {
  for (Observer* observer : observers_) {
    observer->l1_lookup({trip.sm, 0, trip.account->site, line << line_shift_, wanted, missing, present, write,
                         allocates, read_only_, trip.prefetch, cycles(trip.at)});
  }
}

// Makes the line present and, unless the instruction says otherwise, the latest used.
inline Line& L1Cache::hold(Trip& trip, std::uint32_t set, std::uint32_t& way, std::uint64_t line) {
  if (way == TagArray::kAbsent) {
    way = tags_.victim(set);
    if (has_dirty_) write_back(trip, set, way);
    tags_.fill(set, way, line, trip.now);
  } else if (trip.priority != Priority::Unchanged) {
    tags_.unmark(set, way, kEvictFirst);
    tags_.touch(set, way);
  }
  if (trip.priority != Priority::Normal && trip.priority != Priority::Unchanged) {
    tags_.mark(set, way, trip.priority == Priority::EvictLast ? kEvictLast : kEvictFirst);
  }
  return tags_.line(set, way);
}

inline Ticks L1Cache::fill(Trip& trip, Line& held, SectorMask missing, bool was_present, std::uint64_t stream) {
  MergeQueue& outgoing = outgoing_[trip.sm];
  const Ticks pending_until = held.ready(trip.now);
  trip.joined = was_present && pending_until != 0 && outgoing.find(held.number, false, trip.at) != nullptr;
  if (!trip.joined) outgoing.add(held.number, false, missing, trip.at);
  const Ticks done = crossbar_.read(trip, held.number, missing, stream);
  trip.joined = false;
  held.valid |= missing;
  held.recent = missing | (pending_until != 0 ? held.recent : 0);
  held.set_ready(std::max(done, pending_until));
  return done;
}

LoadOutcome L1Cache::load(Trip& trip, std::uint64_t line, SectorMask sectors, std::uint64_t stream) {
  if (size_ == 0) return load_past(trip, line, sectors, stream);
  const SectorMask wanted = widen(sectors, fill_shift_);
  const std::uint32_t set = set_of(trip.sm, line);
  std::uint32_t way = tags_.find(set, line);
  const bool present = way != TagArray::kAbsent;
  const SectorMask missing = perfect_ ? 0 : wanted & ~(present ? tags_.line(set, way).valid : 0);
  if (!observers_.empty()) report(trip, line, wanted, missing, present, false, true);
  Ticks done = trip.at + latency_;
  if (perfect_) return {done, wanted, 0};

  Line& held = hold(trip, set, way, line);
  if ((held.recent & wanted) != 0) done = std::max(done, held.ready(trip.now));
  if (missing != 0) done = std::max(done, fill(trip, held, missing, present, stream));
  const bool used_prefetch = (tags_.marks(set, way) & kPrefetched) != 0 && use_prefetched(set, way, wanted);
  if (prefetcher_.on()) {
    prefetcher_.observe(stream, line, missing != 0 || used_prefetch, [&](std::uint64_t ahead) {
      Trip own = trip;
      prefetch(own, ahead & (~Address{0} >> line_shift_));
    });
  }
  return {done, wanted, missing};
}

LoadOutcome L1Cache::load_past(Trip& trip, std::uint64_t line, SectorMask sectors, std::uint64_t stream) {
  if (!observers_.empty()) report(trip, line, sectors, sectors, false, false, false);
  outgoing_[trip.sm].add(line, false, sectors, trip.at);
  return {crossbar_.read(trip, line, sectors, stream), sectors, sectors};
}

void L1Cache::prefetch(Trip& trip, std::uint64_t line) {
  const SectorMask whole_line = sectors_of_line(Bytes{1} << line_shift_);
  if (perfect_) return;
  trip.prefetch = true;
  if (size_ == 0) return crossbar_.prefetch(trip, line, whole_line);
  const std::uint32_t set = set_of(trip.sm, line);
  std::uint32_t way = tags_.find(set, line);
  const bool present = way != TagArray::kAbsent;
  const SectorMask missing = whole_line & ~(present ? tags_.line(set, way).valid : 0);
  if (missing == 0) return;
  if (!observers_.empty()) report(trip, line, whole_line, missing, present, false, true);
  Line& held = hold(trip, set, way, line);
  fill(trip, held, missing, present, ~std::uint64_t{1});

  Rare& rare = rare_[tags_.slot(set, way)];
  const Marks marks = tags_.marks(set, way);
  rare.prefetched = missing | ((marks & kPrefetched) != 0 ? rare.prefetched : 0);
  if ((marks & kDirty) == 0) rare.account = trip.account->id;
  tags_.mark(set, way, kPrefetched);
  trip.counters().l1_prefetch_sectors += count_sectors(missing);
}

bool L1Cache::use_prefetched(std::uint32_t set, std::uint32_t way, SectorMask sectors) {
  Rare& rare = rare_[tags_.slot(set, way)];
  const SectorMask used = rare.prefetched & sectors;
  ledger_.counters_of(rare.account).l1_prefetch_useful += count_sectors(used);
  rare.prefetched &= ~used;
  return used != 0;
}

inline Ticks L1Cache::write_through(Trip& trip, std::uint64_t line, Written written, bool may_join) {
  MergeQueue& outgoing = outgoing_[trip.sm];
  if (MergeQueue::Entry* earlier = may_join ? outgoing.find(line, true, trip.at) : nullptr) {
    trip.joined = true;
    written.merged = written.sectors & earlier->sectors;
    earlier->sectors |= written.sectors;
  } else {
    outgoing.add(line, true, written.sectors, trip.at);
  }
  const Ticks done = crossbar_.write(trip, line, written);
  trip.joined = false;
  return done;
}

StoreOutcome L1Cache::store(Trip& trip, std::uint64_t line, const Written& written, L1WritePolicy policy) {
  const std::uint32_t set = set_of(trip.sm, line);
  std::uint32_t way = tags_.find(set, line);
  const bool present = way != TagArray::kAbsent;
  const bool allocates = size_ > 0 && (policy == L1WritePolicy::Through || policy == L1WritePolicy::Back);
  const bool hits = (present && policy != L1WritePolicy::Evict) || (perfect_ && size_ > 0);
  if (!observers_.empty()) report(trip, line, written.sectors, hits ? 0 : written.sectors, present, true, allocates);

  if (policy == L1WritePolicy::Evict && present) {
    write_back(trip, set, way);
    tags_.drop(set, way);
  } else if (allocates || present) {
    Line& held = hold(trip, set, way, line);
    // A cache without sectors cannot hold part of a line.
    held.valid |= ~widen(~written.whole, fill_shift_);
    if (policy == L1WritePolicy::Back) {
      const SectorMask missing = widen(written.sectors, fill_shift_) & ~held.valid;
      if (missing != 0 && written.whole != written.sectors) fill(trip, held, missing, present, ~std::uint64_t{1});
      Rare& rare = rare_[tags_.slot(set, way)];
      rare.dirty = written.sectors | ((tags_.marks(set, way) & kDirty) != 0 ? rare.dirty : 0);
      rare.account = trip.account->id;
      tags_.mark(set, way, kDirty);
      has_dirty_ = true;
      return {trip.at + latency_, hits};
    }
  }
  return {write_through(trip, line, written, present || !allocates), hits};
}

Ticks L1Cache::atomic(Trip& trip, std::uint64_t line, SectorMask sectors, bool returns) {
  const std::uint32_t set = set_of(trip.sm, line);
  const std::uint32_t way = tags_.find(set, line);
  if (!observers_.empty()) report(trip, line, sectors, sectors, way != TagArray::kAbsent, true, false);
  if (way != TagArray::kAbsent) {
    // L2 does the arithmetic, so the copy here goes stale.
    write_back(trip, set, way);
    tags_.line(set, way).valid &= ~widen(sectors, fill_shift_);
  }
  return crossbar_.atomic(trip, line, sectors, returns);
}

Ticks L1Cache::write_back(Trip& trip, std::uint32_t set, std::uint32_t way) {
  if ((tags_.marks(set, way) & kDirty) == 0) return 0;
  tags_.unmark(set, way, kDirty);
  const Rare& rare = rare_[tags_.slot(set, way)];
  Trip own = trip;
  own.sm = set / sets_;
  own.account = &ledger_.account_of(rare.account);
  own.priority = Priority::Normal;
  own.prefetch = false;
  own.crossed_fabric = false;
  return crossbar_.write(own, tags_.line(set, way).number, {.sectors = rare.dirty, .whole = rare.dirty});
}

Ticks L1Cache::flush(Trip& trip, std::uint64_t first_local) {
  Ticks done = 0;
  if (!has_dirty_) return done;
  tags_.for_each([&](std::uint32_t set, std::uint32_t way) {
    if (tags_.line(set, way).number < first_local) done = std::max(done, write_back(trip, set, way));
  });
  return done;
}

}  // namespace warpline
