// Lookups and reads. Writes are in l2_writes.cpp.
#include "sim/model/l2_cache.h"

#include <algorithm>

namespace warpline {
namespace {

constexpr double kDefaultPersistingShare = 0.75;
constexpr std::uint32_t kCrossings = 2048;

std::uint32_t share_of_ways(double share, std::uint32_t ways) {
  return static_cast<std::uint32_t>(std::lround(share * ways));
}

}  // namespace

L2Cache::L2Cache(const Config& config, Ledger& ledger, const Observers& observers)
    : config_(config.l2),
      ledger_(ledger),
      observers_(observers),
      map_(config_),
      dram_(config, observers),
      tags_({map_.sets(), config_.ways, config.gpu.seed}, config_.replacement),
      rare_(tags_.slot(map_.sets(), 0)),
      written_bytes_(tags_, config_.line_size),
      partial_lines_(static_cast<std::size_t>(config_.partial_share * static_cast<double>(tags_.slot(map_.sets(), 0)))),
      partial_ring_(partial_lines_),
      crossings_(kCrossings),
      banks_(config_.banks),
      line_shift_(log2_of(config_.line_size)),
      fetch_shift_(log2_of(std::min(config_.fetch_size, config_.line_size) / kSectorBytes)),
      hit_latency_(ticks(config_.latency)),
      far_latency_(ticks(config_.far_latency)),
      dram_latency_(
          ticks(config.dram.latency - (config_.partitions > 1 && config_.on() ? config_.far_latency / 2 : 0))),
      lookup_time_(ticks(config_.request_interval)),
      sector_time_(ticks(kSectorBytes / config_.bytes_per_cycle)),
      write_sector_time_(ticks(kSectorBytes / config_.write_bytes_per_cycle)),
      atomic_time_(ticks(config_.atomic_interval)),
      atomic_latency_(ticks(config_.atomic_latency)),
      fabric_sector_time_(ticks(kSectorBytes / config_.fabric_bytes_per_cycle)),
      dirty_ways_(config_.write_policy == L2WritePolicy::Back ? share_of_ways(config_.dirty_share, config_.ways) : 0),
      persisting_ways_(std::max(
          1U, share_of_ways(config_.persist_size == 0
                                ? kDefaultPersistingShare
                                : static_cast<double>(config_.persist_size) / static_cast<double>(config_.size),
                            config_.ways))) {}

void L2Cache::restart() {
  std::ranges::fill(banks_, Bank{});
  fabric_ = {};
  std::ranges::fill(crossings_, Crossing{});
  dram_.restart();
  own_dirty_sectors_ = 0;
}

void L2Cache::clear() {
  tags_.clear();
  if (std::exchange(has_partial_, false)) partial_ring_.clear();
  oldest_partial_ = 0;
  dirty_sectors_ = 0;
}

void L2Cache::persist(Address base, Bytes size) {
  window_first_ = base >> line_shift_;
  window_lines_ = size == 0 ? 0 : ((base + size - 1) >> line_shift_) - window_first_ + 1;
}

void L2Cache::occupy_bank(Trip& trip, const Place& place, unsigned sectors, bool write) {
  Bank& bank = banks_[place.bank];
  bank.sectors += sectors;
  trip.bank = place.bank;
  // A store's data follows its request into the bank; a read's leaves the other way.
  const Ticks request = trip.joined ? 0 : lookup_time_;
  trip.pass(bank.port, write ? request + sectors * write_sector_time_ : std::max(request, sectors * sector_time_),
            Limit::L2Bank);
}

Priority L2Cache::priority_of(const Trip& trip, std::uint64_t line) const {
  if (line - window_first_ >= window_lines_) return trip.priority;
  constexpr std::uint32_t kSteps = 1U << 16U;
  return pick(scramble(line), kSteps) < config_.persist_ratio * kSteps ? Priority::EvictLast : Priority::EvictFirst;
}

void L2Cache::apply_priority(const Place& place, Priority priority) {
  if (priority != Priority::EvictLast) return tags_.mark(place.set, place.way, kEvictFirst);
  tags_.mark(place.set, place.way, kEvictLast);
  if (tags_.count_marked(place.set, kEvictLast) > persisting_ways_) {
    tags_.unmark(place.set, tags_.oldest(place.set, kEvictLast), kEvictLast);
  }
}

// Makes the line present and, unless the instruction says otherwise, the latest used.
Line& L2Cache::hold(Trip& trip, Place& place, std::uint64_t line) {
  const Priority priority = priority_of(trip, line);
  if (place.way == TagArray::kAbsent) {
    place.way = tags_.victim(place.set);
    if ((tags_.marks(place.set, place.way) & kDirty) != 0) clean(trip, place.set, place.way);
    tags_.fill(place.set, place.way, line, trip.now);
  } else if (priority != Priority::Unchanged) {
    tags_.unmark(place.set, place.way, kEvictFirst);
    tags_.touch(place.set, place.way);
  }
  if (priority != Priority::Normal && priority != Priority::Unchanged) apply_priority(place, priority);
  return tags_.line(place.set, place.way);
}

void L2Cache::report(const Trip& trip, const Place& place, std::uint64_t line, SectorMask wanted, SectorMask missing,
                     bool write, bool secondary) const {
  for (Observer* observer : observers_) {
    observer->l2_lookup({place.partition, place.bank, trip.account->site, line << line_shift_, wanted, missing,
                         place.way != TagArray::kAbsent, write, true, secondary, trip.prefetch, cycles(trip.at),
                         trip.joined});
  }
}

Ticks L2Cache::read(Trip& trip, std::uint32_t near, std::uint64_t line, SectorMask sectors) {
  if (!config_.on()) return fetch(trip, near, near, line, sectors);
  trip.served_by = Level::NearL2;
  return read_at(trip, near, map_.home(line), line, sectors, false);
}

Ticks L2Cache::read_at(Trip& trip, std::uint32_t partition, std::uint32_t home, std::uint64_t line, SectorMask sectors,
                       bool from_fabric) {
  Counters& counters = trip.counters();
  const unsigned count = count_sectors(sectors);
  Place place = locate(line, partition, partition != home);
  if (!from_fabric) occupy_bank(trip, place, count, false);

  SectorMask absent = config_.perfect ? 0 : sectors;
  SectorMask missing = absent;
  Ticks done = trip.at + hit_latency_;
  if (place.way != TagArray::kAbsent) {
    const Line& found = tags_.line(place.set, place.way);
    absent &= ~found.valid;
    // Had it come with the request that it joined, it would have missed with it.
    missing = absent | (trip.joined ? sectors & found.recent : 0);
    const Ticks pending_until = found.ready(trip.now);
    if (pending_until != 0 && !from_fabric && partition == home) missing |= overtake_crossing(trip, line, sectors);
    done = std::max(done, pending_until);
  }
  // A prefetch brings the SM nothing, and has its own counters.
  if (from_fabric || !trip.prefetch) {
    (from_fabric ? counters.fabric_read_sectors : counters.l2_read_sectors) += count;
    (from_fabric ? counters.fabric_read_hits : counters.l2_read_hits) += count - count_sectors(missing);
  }
  if (!observers_.empty()) report(trip, place, line, sectors, missing, false, from_fabric);
  if (config_.perfect) return done;

  Line& held = hold(trip, place, line);
  held.recent &= ~sectors;
  SectorMask fetched = 0;
  if (absent != 0) {
    const unsigned shift = trip.fetch_size <= kSectorBytes
                               ? fetch_shift_
                               : std::max(fetch_shift_, std::min(log2_of(trip.fetch_size), line_shift_) - kSectorShift);
    const Ticks arrives = trip.at + far_latency_ / 2;
    fetched = widen(absent, shift) & ~held.valid;
    counters.l2_overfetch_sectors += count_sectors(fetched & ~absent);
    held.valid |= fetched;
    held.recent |= fetched & ~absent;
    done = std::max(done, fetch(trip, partition, home, line, fetched));
    held.set_ready(done);
    if (from_fabric) crossings_[pick(scramble(line), kCrossings)] = {line, arrives, &counters, absent};
  }
  if (trip.prefetch || (tags_.marks(place.set, place.way) & kPrefetched) != 0) {
    if (!from_fabric) track_prefetches(trip, place, sectors, fetched);
  }
  return done;
}

// Tags change at issue, but a read from the home side can get there before an earlier one from the far side. Then it is
// the one that misses. Returns those sectors.
SectorMask L2Cache::overtake_crossing(const Trip& trip, std::uint64_t line, SectorMask sectors) {
  Crossing& crossing = crossings_[pick(scramble(line), kCrossings)];
  if (crossing.line != line || trip.at >= crossing.arrives) return 0;
  const SectorMask overtaken = widen(sectors, fetch_shift_) & crossing.sectors;
  crossing.sectors &= ~overtaken;
  crossing.counters->fabric_read_hits += count_sectors(overtaken);
  trip.counters().l2_overfetch_sectors += count_sectors(overtaken & ~sectors);
  return overtaken & sectors;
}

Ticks L2Cache::fetch(Trip& trip, std::uint32_t partition, std::uint32_t home, std::uint64_t line, SectorMask sectors) {
  if (partition == home) {
    trip.served_by = Level::Dram;
    return dram_.read(trip, line << line_shift_, sectors, trip.counters(), dram_latency_);
  }
  trip.served_by = Level::FarL2;
  trip.crossed_fabric = true;
  trip.pass(fabric_[home], count_sectors(sectors) * fabric_sector_time_, Limit::Fabric);
  return read_at(trip, home, home, line, sectors, true) + far_latency_;
}

void L2Cache::track_prefetches(Trip& trip, const Place& place, SectorMask wanted, SectorMask fetched) {
  Rare& rare = rare_[tags_.slot(place.set, place.way)];
  if ((tags_.marks(place.set, place.way) & kPrefetched) == 0) rare.prefetched = 0;
  if (trip.prefetch) {
    trip.counters().l2_prefetch_sectors += count_sectors(fetched);
    rare.prefetched |= fetched;
    rare.prefetcher = trip.account->id;
    tags_.mark(place.set, place.way, kPrefetched);
  } else if ((rare.prefetched & wanted) != 0) {
    ledger_.counters_of(rare.prefetcher).l2_prefetch_useful += count_sectors(rare.prefetched & wanted);
    rare.prefetched &= ~wanted;
    used_prefetch_ = true;
  }
}

void L2Cache::for_each_line(const std::function<void(Address, SectorMask)>& visit) {
  for (std::uint32_t set = 0; set < tags_.sets(); ++set) for_each_line_in(set, visit);
}

void L2Cache::for_each_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit) {
  for (std::uint32_t way = 0; set < tags_.sets() && way < tags_.ways(); ++way) {
    if (tags_.is_empty(set, way)) continue;
    const Line& held = tags_.line(set, way);
    visit(held.number << line_shift_, held.valid | written_bytes_.partial(set, way));
  }
}

void L2Cache::summarize(KernelResult& result, std::array<Ticks, kResources>& busiest) const {
  result.l2_size = config_.on() ? tags_.slot(map_.sets(), 0) * config_.line_size : 0;
  result.dirty_sectors = own_dirty_sectors_;
  result.all_dirty_sectors = dirty_sectors_;
  Ticks& busiest_bank = busiest[static_cast<std::size_t>(Limit::L2Bank)];
  for (const Bank& bank : banks_) {
    result.bank_sectors.push_back(bank.sectors);
    busiest_bank = std::max({busiest_bank, bank.port.busy, bank.arithmetic.busy});
  }
  busiest[static_cast<std::size_t>(Limit::Fabric)] = std::max(fabric_[0].busy, fabric_[1].busy);
  busiest[static_cast<std::size_t>(Limit::Dram)] = dram_.busiest();
}

}  // namespace warpline
