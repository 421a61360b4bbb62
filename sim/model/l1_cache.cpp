#include "sim/model/l1_cache.h"

#include <algorithm>
#include <numeric>

namespace warpline {
namespace {

constexpr std::uint32_t kPreloadedSweeps = 8;

// A step that visits every set, and far from the order in which a stream fills them.
std::uint32_t golden_step(std::uint32_t sets) {
  auto step = static_cast<std::uint32_t>(0.382 * sets) + 1;
  while (std::gcd(step, sets) != 1) ++step;
  return step % sets;
}

}  // namespace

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
      sets_(static_cast<std::uint32_t>(
          std::max<Bytes>((cache.pooled_data && size > 0 ? cache.size : size) / cache.line_size / ways_, 1))),
      index_(cache.set_index, sets_),
      tags_({config.sm.count * sets_, ways_, std::uint64_t{config.gpu.seed} + (read_only ? 2 : 1)}, cache.replacement),
      rare_(tags_.slot(tags_.sets(), 0)),
      written_bytes_(tags_, cache.line_size),
      outgoing_(config.sm.count, MergeQueue(cache.merge_entries, cache.leaving_entries)),
      merge_window_(ticks(cache.merge_window)),
      read_merge_window_(ticks(cache.read_merge_window)),
      dirty_ways_(static_cast<std::uint32_t>(std::lround(cache.dirty_share * ways_))),
      data_lines_(static_cast<std::uint32_t>(size / cache.line_size)),
      sweep_step_(golden_step(sets_)),
      preload_step_(sweep_step_ * kPreloadedSweeps % sets_),
      pools_(config.sm.count),
      prefetcher_(cache) {}

void L1Cache::clear() {
  tags_.clear();
  prefetcher_.restart();
  has_dirty_ = false;
  std::ranges::fill(pools_, Pool{});
}

void L1Cache::report(const Trip& trip, std::uint64_t line, SectorMask wanted, SectorMask missing, bool present,
                     bool write, bool allocates, bool drops) const {
  for (Observer* observer : observers_) {
    observer->l1_lookup({trip.sm, 0, trip.account->site, line << line_shift_, wanted, missing, present, write,
                         allocates, read_only_, trip.prefetch, cycles(trip.at), false, drops});
  }
}

inline void L1Cache::drop(Trip& trip, std::uint32_t set, std::uint32_t way) {
  if (has_dirty_) write_back(trip, set, way);
  tags_.drop(set, way);
  --pools_[trip.sm].taken;
}

inline void L1Cache::take_from_pool(Trip& trip) {
  Pool& pool = pools_[trip.sm];
  const auto ahead = [this](std::uint32_t hand, std::uint32_t step) {
    return hand + step - (hand + step >= sets_ ? sets_ : 0);
  };
  while (pool.taken >= data_lines_) {
    pool.hand = ahead(pool.hand, sweep_step_);
    const std::uint32_t set = trip.sm * sets_ + pool.hand;
    tags_.preload_set(trip.sm * sets_ + ahead(pool.hand, preload_step_));
    const std::uint32_t way = tags_.first_to_leave(set);
    if (way != TagArray::kAbsent) drop(trip, set, way);
  }
  ++pool.taken;
}

// Makes the line present and, unless the instruction says otherwise, the latest used.
inline Line& L1Cache::hold(Trip& trip, std::uint32_t set, std::uint32_t& way, std::uint64_t line) {
  if (way == TagArray::kAbsent) {
    way = tags_.victim(set);
    if (tags_.is_empty(set, way)) take_from_pool(trip);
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
  const bool may_join = was_present && pending_until != 0;
  MergeQueue::Entry* earlier = may_join ? outgoing.find(held.number, false, trip.at).joinable : nullptr;
  trip.joined = earlier != nullptr;
  if (!trip.joined) outgoing.add(held.number, false, missing, trip.at + read_merge_window_);
  const Ticks done = crossbar_.read(trip, held.number, missing, stream);
  trip.joined = false;
  held.valid |= missing;
  held.recent = missing | (pending_until != 0 ? held.recent : 0);
  held.set_ready(std::max(done, pending_until));
  return done;
}

LoadOutcome L1Cache::load(Trip& trip, std::uint64_t line, SectorMask sectors, const std::uint32_t* bytes,
                          std::uint64_t stream) {
  if (size_ == 0) return load_past(trip, line, sectors, stream);
  const SectorMask wanted = widen(sectors, fill_shift_);
  const std::uint32_t set = set_of(trip.sm, line);
  std::uint32_t way = tags_.find(set, line);
  const bool present = way != TagArray::kAbsent;
  SectorMask missing = perfect_ ? 0 : wanted & ~(present ? tags_.line(set, way).valid : 0);
  if (missing != 0 && present) missing &= ~written_bytes_.covering(set, way, missing, bytes);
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

inline Ticks L1Cache::write_through(Trip& trip, std::uint64_t line, Written written, MergeQueue::Entry* earlier) {
  const Ticks open_until = trip.at + merge_window_;
  trip.joined = earlier != nullptr;
  written.merged = trip.joined ? written.sectors & earlier->sectors : 0;
  const Ticks done = crossbar_.write(trip, line, written);
  if (std::exchange(trip.joined, false)) {
    outgoing_[trip.sm].join(*earlier, written.sectors, open_until);
  } else {
    outgoing_[trip.sm].add(line, true, written.sectors, std::max(open_until, trip.at));
  }
  return done;
}

Ticks L1Cache::store_in_place(Trip& trip, std::uint32_t set, std::uint32_t way, const Written& written) {
  Line& held = tags_.line(set, way);
  // Write-backs are of whole sectors.
  const SectorMask missing = widen(written.sectors, fill_shift_) & ~held.valid;
  if (missing != 0) fill(trip, held, missing, true, ~std::uint64_t{1});
  Rare& rare = rare_[tags_.slot(set, way)];
  rare.dirty = written.sectors | ((tags_.marks(set, way) & kDirty) != 0 ? rare.dirty : 0);
  rare.account = trip.account->id;
  tags_.mark(set, way, kDirty);
  has_dirty_ = true;
  return trip.at + latency_;
}

StoreOutcome L1Cache::store(Trip& trip, std::uint64_t line, const Written& written, L1WritePolicy policy) {
  const std::uint32_t set = set_of(trip.sm, line);
  std::uint32_t way = tags_.find(set, line);
  const bool present = way != TagArray::kAbsent;
  const bool allocates = size_ > 0 && (policy == L1WritePolicy::Through || policy == L1WritePolicy::Back);
  const bool stays = allocates && policy == L1WritePolicy::Back &&
                     (dirty_ways_ >= ways_ || (present && (tags_.marks(set, way) & kDirty) != 0) ||
                      tags_.count_marked(set, kDirty) < dirty_ways_);

  // A line that is being read out for an earlier store cannot take another.
  const auto earlier = present || !allocates ? outgoing_[trip.sm].find(line, true, trip.at) : MergeQueue::Found{};
  const bool hit =
      stays || (present && !earlier.is_leaving && policy != L1WritePolicy::Evict) || (perfect_ && size_ > 0);
  if (!observers_.empty()) {
    report(trip, line, written.sectors, hit ? 0 : written.sectors, present, true, allocates,
           policy == L1WritePolicy::Evict);
  }

  if (policy == L1WritePolicy::Evict && present) {
    drop(trip, set, way);
  } else if (allocates || present) {
    Line& held = hold(trip, set, way, line);
    if (fill_shift_ == 0) {
      written_bytes_.add(set, way, written);
    } else {
      // With larger sectors, only those that one store covers become valid.
      held.valid |= ~widen(~written.whole, fill_shift_);
    }
    if (stays) return {store_in_place(trip, set, way, written), hit};
  }
  return {write_through(trip, line, written, earlier.joinable), hit};
}

Ticks L1Cache::atomic(Trip& trip, std::uint64_t line, SectorMask sectors, bool returns) {
  const std::uint32_t set = set_of(trip.sm, line);
  const std::uint32_t way = tags_.find(set, line);
  if (!observers_.empty()) report(trip, line, sectors, sectors, way != TagArray::kAbsent, true, false);
  if (way != TagArray::kAbsent) {
    // L2 does the arithmetic, so the copy here goes stale.
    write_back(trip, set, way);
    tags_.line(set, way).valid &= ~widen(sectors, fill_shift_);
    tags_.unmark(set, way, kPartial);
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

void L1Cache::invalidate_global(Trip& trip) {
  for (std::uint32_t set = trip.sm * sets_; set < (trip.sm + 1) * sets_ && pools_[trip.sm].taken > 0; ++set) {
    tags_.for_each_in(set, [&](std::uint32_t way) {
      if (tags_.line(set, way).number << line_shift_ < kLocalBase) drop(trip, set, way);
    });
  }
}

Ticks L1Cache::flush(Trip& trip) {
  Ticks done = 0;
  if (!has_dirty_) return done;
  tags_.for_each([&](std::uint32_t set, std::uint32_t way) { done = std::max(done, write_back(trip, set, way)); });
  return done;
}

}  // namespace warpline
