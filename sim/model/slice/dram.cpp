#include "sim/model/slice/dram.h"

#include <algorithm>

#include "sim/model/cache_plan.h"

namespace warpline {

Dram::Dram(const Config& config, std::uint32_t slice, Books& books)
    : books_(books),
      slicing_(config),
      slice_(slice),
      line_shift_(log2_of(config.l2.line_size)),
      row_shift_(log2_of(std::max(config.dram.interleave, config.l2.line_size)) - line_shift_),
      burst_shift_(log2_of(std::min(config.dram.burst, config.l2.line_size) / kSectorBytes)),
      channels_(config.dram.channels / slicing_.count()),
      channel_of_(Indexing::Rotate, channels_.size()),
      rows_per_channel_(config.dram.open_rows),
      open_rows_(channels_.size() * rows_per_channel_),
      latency_(ticks(near_dram_latency(config))),
      spread_(std::min(ticks(config.dram.latency_spread), latency_)),
      reordering_(config.dram.reordering),
      batch_sectors_(static_cast<std::uint32_t>(config.dram.write_batch / kSectorBytes)) {
  const double cycles_per_ns = config.gpu.clock_mhz / 1000;
  const bool pauses = config.dram.refresh_ns >= 1 && config.dram.efficiency < 1;
  if (pauses) {
    refresh_time_ = std::max<Ticks>(ticks(config.dram.refresh_ns * cycles_per_ns), 1);
    refresh_interval_ = ticks(cycles(refresh_time_) / (1 - config.dram.efficiency));
  }
  sector_time_ =
      ticks(kSectorBytes / (config.dram.channel_bandwidth * (pauses ? 1 : config.dram.efficiency)) * cycles_per_ns);
  activate_time_ = ticks(config.dram.activate_ns * cycles_per_ns);
  turnaround_ = ticks(config.dram.turnaround_ns * cycles_per_ns);
  write_buffer_time_ = config.dram.write_buffer / kSectorBytes * sector_time_;
}

void Dram::restart() {
  std::ranges::fill(channels_, Channel{});
  std::ranges::fill(open_rows_, 0);
  reads_ = std::uint64_t{slice_} << 48U;
}

// Books the pause that began most recently. The channels take turns.
void Dram::refresh(Channel& channel, std::uint32_t number, Ticks now) const {
  if (refresh_interval_ == 0) {
    channel.next_refresh = ~Ticks{0};
    return;
  }
  const Ticks since = (now + refresh_interval_ / (channels_.size() * slicing_.count()) * number) % refresh_interval_;
  if (now >= since) channel.bus.book(now - since, refresh_time_);
  channel.next_refresh = now + refresh_interval_ - since;
}

[[gnu::noinline]] void Dram::report(const Trip& trip, std::uint64_t line, SectorMask sectors, bool write,
                                    std::uint32_t channel) {
  const Ticks free = std::max({trip.now, channels_[channel].bus.free_at, channels_[channel].activations.free_at});
  books_.events.emplace_back(
      DramEvent{number_of(channel), line << line_shift_, sectors, write, cycles(trip.at), cycles(free)});
}

[[gnu::always_inline]] inline Dram::Channel& Dram::open_row(const Trip& trip, std::uint64_t line, SectorMask sectors,
                                                            bool write, Counters& counters, bool& opened) {
  const std::uint64_t row = line >> row_shift_;
  const std::uint32_t channel = channel_of_(slicing_.within_slice(line) >> row_shift_);
  // Writes drain long after the reads of their row, and open it again.
  const std::uint64_t hash = scramble(2 * row + (write ? 2 : 1));
  std::uint32_t& open = open_rows_[channel * rows_per_channel_ + pick(hash, rows_per_channel_)];
  opened = open != static_cast<std::uint32_t>(hash);
  open = static_cast<std::uint32_t>(hash);
  counters.dram_activations += opened ? 1 : 0;
  if (books_.is_observed) [[unlikely]]
    report(trip, line, sectors, write, channel);
  if (trip.now >= channels_[channel].next_refresh) [[unlikely]]
    refresh(channels_[channel], number_of(channel), trip.now);
  return channels_[channel];
}

[[gnu::always_inline]] inline Ticks Dram::read(Trip& trip, std::uint64_t line, SectorMask sectors, Counters& counters) {
  const Ticks arrival = trip.at;
  const unsigned count = count_sectors(sectors);
  counters.dram_read_sectors += count;
  bool opened = false;
  Channel& channel = open_row(trip, line, sectors, false, counters, opened);
  if (opened) trip.pass(channel.activations, activate_time_, Limit::Dram);
  trip.pass(channel.bus, count_sectors(widen(sectors, burst_shift_)) * sector_time_, Limit::Dram);

  constexpr std::uint32_t kSteps = 256;
  const auto queued = static_cast<double>(static_cast<std::int64_t>(trip.at - arrival));
  const Ticks reach = spread_ + static_cast<std::int64_t>(reordering_ * queued);
  return trip.at + latency_ - reach + 2 * reach * pick(scramble(++reads_), kSteps + 1) / kSteps;
}

inline void Dram::write(Trip& trip, std::uint64_t line, SectorMask sectors, Counters& counters) {
  const unsigned count = count_sectors(sectors);
  counters.dram_write_sectors += count;
  bool opened = false;
  Channel& channel = open_row(trip, line, sectors, true, counters, opened);
  if (opened) channel.activations.book(trip.now, activate_time_);
  channel.waiting_writes += count_sectors(widen(sectors, burst_shift_));
  if (channel.waiting_writes >= batch_sectors_) {
    channel.bus.book(trip.now, channel.waiting_writes * sector_time_ + turnaround_);
    channel.waiting_writes = 0;
  }
  const Ticks behind_until = std::max(channel.bus.free_at, channel.activations.free_at);
  if (behind_until > write_buffer_time_) trip.wait_until(behind_until - write_buffer_time_, Limit::Dram);
}

[[gnu::noinline]] Ticks Dram::take_write(const LineRequest& request, Trip& trip, Counters& counters) {
  const SectorMask sent = request.sectors & ~request.merged;
  // The error-correcting code covers whole sectors.
  if (const SectorMask partial = sent & ~request.whole; partial != 0) {
    counters.dram_fill_sectors += count_sectors(partial);
    read(trip, request.line, partial, counters);
  }
  if (sent != 0) write(trip, request.line, sent, counters);
  return trip.at + latency_;
}

Ticks Dram::serve(const LineRequest& request, Trip& trip) {
  Counters& counters = books_.tally.counters_of(request.from.account);
  trip.outcome.served_by = Level::Dram;
  if (request.kind != AccessKind::Read) return take_write(request, trip, counters);
  if (request.purpose == Purpose::Fill) counters.dram_fill_sectors += count_sectors(request.sectors);
  if (books_.provenance) books_.provenance->came_from_dram(request.line, request.sectors);
  return read(trip, request.line, request.sectors, counters);
}

Ticks Dram::busiest() const {
  Ticks most = 0;
  for (const Channel& channel : channels_) most = std::max({most, channel.bus.busy, channel.activations.busy});
  return most;
}

}  // namespace warpline
