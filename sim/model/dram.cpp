#include "sim/model/dram.h"

#include <algorithm>

namespace warpline {

Dram::Dram(const Config& config, const Observers& observers)
    : observers_(observers),
      row_shift_(log2_of(std::max(config.dram.interleave, config.l2.line_size))),
      burst_shift_(log2_of(std::min(config.dram.burst, config.l2.line_size) / kSectorBytes)),
      channel_of_(Indexing::Rotate, config.dram.channels),
      rows_per_channel_(config.dram.open_rows),
      spread_(ticks(config.dram.latency_spread)),
      reordering_(config.dram.reordering),
      batch_sectors_(static_cast<std::uint32_t>(config.dram.write_batch / kSectorBytes)),
      channels_(config.dram.channels),
      open_rows_(std::size_t{config.dram.channels} * rows_per_channel_) {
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
  write_buffer_time_ = ticks(config.dram.latency - config.l2.latency);
}

void Dram::restart() {
  std::ranges::fill(channels_, Channel{});
  std::ranges::fill(open_rows_, 0);
  reads_ = 0;
}

// Books the pause that began most recently. The channels take turns.
void Dram::refresh(Channel& channel, std::size_t index, Ticks now) const {
  if (refresh_interval_ == 0) {
    channel.next_refresh = ~Ticks{0};
    return;
  }
  const Ticks since = (now + refresh_interval_ / channels_.size() * index) % refresh_interval_;
  if (now >= since) channel.bus.book(now - since, refresh_time_);
  channel.next_refresh = now + refresh_interval_ - since;
}

inline Dram::Channel& Dram::open_row(const Trip& trip, Address line, SectorMask sectors, bool write, Counters& counters,
                                     bool& opened) {
  const std::uint64_t row = line >> row_shift_;
  const std::uint32_t channel = channel_of_(row);
  // Writes drain long after the reads of their row, and open it again.
  const std::uint64_t hash = scramble(2 * row + (write ? 2 : 1));
  std::uint32_t& open = open_rows_[channel * rows_per_channel_ + pick(hash, rows_per_channel_)];
  opened = open != static_cast<std::uint32_t>(hash);
  open = static_cast<std::uint32_t>(hash);
  counters.dram_activations += opened ? 1 : 0;
  for (Observer* observer : observers_) {
    const Ticks free = std::max({trip.now, channels_[channel].bus.free_at, channels_[channel].activations.free_at});
    observer->dram({channel, line, sectors, write, cycles(trip.at), cycles(free)});
  }
  if (trip.now >= channels_[channel].next_refresh) refresh(channels_[channel], channel, trip.now);
  return channels_[channel];
}

Ticks Dram::read(Trip& trip, Address line, SectorMask sectors, Counters& counters, Ticks latency) {
  const Ticks arrival = trip.at;
  const unsigned count = count_sectors(sectors);
  counters.dram_read_sectors += count;
  bool opened = false;
  Channel& channel = open_row(trip, line, sectors, false, counters, opened);
  if (opened) trip.pass(channel.activations, activate_time_, Limit::Dram);
  trip.pass(channel.bus, count_sectors(widen(sectors, burst_shift_)) * sector_time_, Limit::Dram);

  constexpr std::uint32_t kSteps = 256;
  const Ticks reach =
      std::min(spread_, latency) + static_cast<Ticks>(reordering_ * static_cast<double>(trip.at - arrival));
  return trip.at + latency - reach + 2 * reach * pick(scramble(++reads_), kSteps + 1) / kSteps;
}

void Dram::write(Trip& trip, Address line, SectorMask sectors, Counters& counters) {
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

Ticks Dram::busiest() const {
  Ticks most = 0;
  for (const Channel& channel : channels_) most = std::max({most, channel.bus.busy, channel.activations.busy});
  return most;
}

}  // namespace warpline
