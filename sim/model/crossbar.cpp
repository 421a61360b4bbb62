#include "sim/model/crossbar.h"

#include <algorithm>

namespace warpline {

Crossbar::Crossbar(const Config& config, L2Cache& l2)
    : l2_(l2),
      l1_shift_(log2_of(config.l1.line_size)),
      l2_shift_(log2_of(config.l2.line_size)),
      request_time_(ticks(config.crossbar.request_interval)),
      up_sector_time_(ticks(kSectorBytes / config.crossbar.write_bytes_per_cycle)),
      down_sector_time_(ticks(kSectorBytes / config.crossbar.read_bytes_per_cycle)),
      outstanding_(config.l1.outstanding),
      merge_entries_(config.crossbar.merge_entries),
      merge_limit_(config.crossbar.merge_limit),
      merge_window_(ticks(config.crossbar.merge_window)),
      links_(config.sm.count),
      in_flight_(std::size_t{config.sm.count} * outstanding_),
      reads_(std::size_t{std::max(config.sm.clusters, config.l2.partitions)} * merge_entries_),
      prefetcher_(config.l2) {
  const std::uint32_t clusters = std::max(config.sm.clusters, config.l2.partitions);
  for (std::uint32_t sm = 0; sm < links_.size(); ++sm) {
    links_[sm].cluster = sm * clusters / config.sm.count;
    links_[sm].partition = (config.l2.cluster_sides >> (links_[sm].cluster % 8)) % config.l2.partitions;
  }
}

void Crossbar::restart() {
  for (Link& link : links_) link.up = link.down = {};
  prefetcher_.restart();
}

// Calls send(l2_line, its sectors, shift) where `shift` is how far right L1's sector numbers move; it may be negative.
template <typename Send>
Ticks Crossbar::for_each_l2_line(std::uint64_t line, SectorMask sectors, Send send) {
  if (l1_shift_ <= l2_shift_) {
    const unsigned finer = l2_shift_ - l1_shift_;
    const int first = static_cast<int>((line & ((1U << finer) - 1)) << (l1_shift_ - kSectorShift));
    return send(line >> finer, static_cast<SectorMask>(sectors << first), -first);
  }
  Ticks done = 0;
  const unsigned coarser = l1_shift_ - l2_shift_;
  for (unsigned part = 0; part < (1U << coarser); ++part) {
    const int first = static_cast<int>(part << (l2_shift_ - kSectorShift));
    const SectorMask its_sectors = (sectors >> first) & sectors_of_line(Bytes{1} << l2_shift_);
    if (its_sectors != 0) done = std::max(done, send((line << coarser) + part, its_sectors, first));
  }
  return done;
}

inline void Crossbar::send(Trip& trip, Link& link, Ticks cost) {
  if (!trip.joined) {
    link.full_until = std::max(link.full_until, in_flight_[std::size_t{trip.sm} * outstanding_ + link.oldest]);
    trip.wait_until(link.full_until, Limit::L1);
    cost = std::max(cost, request_time_);
  }
  trip.pass(link.up, cost, Limit::Crossbar);
}

inline Ticks Crossbar::track(const Trip& trip, Link& link, Ticks done) {
  if (!trip.joined) {
    in_flight_[std::size_t{trip.sm} * outstanding_ + link.oldest] = done;
    link.oldest = link.oldest + 1 == outstanding_ ? 0 : link.oldest + 1;
    host_prefetch(&in_flight_[std::size_t{trip.sm} * outstanding_ + std::min(link.oldest + 16, outstanding_)]);
  }
  return done;
}

inline Ticks Crossbar::read_or_join(Trip& trip, const Link& link, std::uint64_t line, SectorMask sectors) {
  if (merge_entries_ == 0) return l2_.read(trip, link.partition, line, sectors);
  ReadInFlight& read = reads_[read_slot(link, line)];
  if (read.line == line && read.sectors == sectors && trip.now < read.open_until && read.readers < merge_limit_ &&
      read.sm != trip.sm) {
    ++read.readers;
    trip.served_by = Level::NearL2;
    return std::max(read.done, trip.at + l2_.hit_latency());
  }
  const Ticks done = l2_.read(trip, link.partition, line, sectors);
  // It stays open while L2 waits for the data, but not while it queues: that is before the merger.
  const Ticks missed_for = done - std::min(done, trip.at + l2_.hit_latency());
  read = {line, trip.now + missed_for + merge_window_, done, sectors, 1, trip.sm};
  return done;
}

Ticks Crossbar::read(Trip& trip, std::uint64_t line, SectorMask sectors, std::uint64_t stream) {
  Link& link = links_[trip.sm];
  const unsigned count = count_sectors(sectors);
  trip.counters().l1_fill_sectors += count;
  send(trip, link, 0);
  trip.pass(link.down, count * down_sector_time_, Limit::Crossbar);
  // The prefetch is L1's; to L2 it is a read like any other.
  const bool was_prefetch = std::exchange(trip.prefetch, false);
  const Ticks done = for_each_l2_line(line, sectors, [&](std::uint64_t l2_line, SectorMask its_sectors, int /*shift*/) {
    const Ticks answered = read_or_join(trip, link, l2_line, its_sectors);
    if (prefetcher_.on()) run_prefetcher(trip, link.partition, l2_line, stream);
    return answered;
  });
  trip.prefetch = was_prefetch;
  return track(trip, link, done);
}

void Crossbar::run_prefetcher(const Trip& trip, std::uint32_t partition, std::uint64_t line, std::uint64_t stream) {
  const bool triggers = l2_.take_prefetch_use() || trip.served_by > Level::NearL2;
  prefetcher_.observe(stream, line, triggers, [&](std::uint64_t ahead) {
    Trip own = trip;
    own.prefetch = true;
    own.joined = false;
    l2_.read(own, partition, ahead & (~Address{0} >> l2_shift_), sectors_of_line(Bytes{1} << l2_shift_));
  });
}

void Crossbar::prefetch(Trip& trip, std::uint64_t line, SectorMask sectors) {
  Link& link = links_[trip.sm];
  send(trip, link, 0);
  track(trip, link, for_each_l2_line(line, sectors, [&](std::uint64_t l2_line, SectorMask its_sectors, int /*shift*/) {
          return l2_.read(trip, link.partition, l2_line, its_sectors);
        }));
}

Ticks Crossbar::write(Trip& trip, std::uint64_t line, const Written& written) {
  Link& link = links_[trip.sm];
  const unsigned count = count_sectors(written.sectors & ~written.merged);
  trip.counters().l1_write_sectors += count;
  send(trip, link, count * up_sector_time_);
  const auto send_part = [&](std::uint64_t l2_line, SectorMask its_sectors, int shift) {
    if (l1_shift_ == l2_shift_) return l2_.write(trip, link.partition, l2_line, written);
    const auto moved = [&](unsigned mask) -> SectorMask {
      return (shift < 0 ? mask << -shift : mask >> shift) & its_sectors;
    };
    ByteMasks bytes{};
    for_each_lane(its_sectors & ~moved(written.whole),
                  [&](unsigned sector) { bytes[sector] = written.bytes[static_cast<int>(sector) + shift]; });
    return l2_.write(trip, link.partition, l2_line,
                     {its_sectors, moved(written.whole), moved(written.merged), bytes.data()});
  };
  return track(trip, link, for_each_l2_line(line, written.sectors, send_part));
}

Ticks Crossbar::atomic(Trip& trip, std::uint64_t line, SectorMask sectors, bool returns) {
  Link& link = links_[trip.sm];
  const unsigned count = count_sectors(sectors);
  trip.counters().l1_write_sectors += count;
  send(trip, link, count * up_sector_time_);
  if (returns) trip.pass(link.down, count * down_sector_time_, Limit::Crossbar);
  return track(trip, link,
               for_each_l2_line(line, sectors, [&](std::uint64_t l2_line, SectorMask its_sectors, int /*shift*/) {
                 return l2_.atomic(trip, link.partition, l2_line, its_sectors);
               }));
}

Ticks Crossbar::busiest() const {
  Ticks most = 0;
  for (const Link& link : links_) most = std::max({most, link.up.busy, link.down.busy});
  return most;
}

}  // namespace warpline
