#pragma once

#include <vector>

#include "sim/config/config.h"
#include "sim/model/indexer.h"
#include "sim/model/sectors.h"
#include "sim/model/trip.h"

namespace warpline {

// Channels with a data bus, a limit on how fast rows open, and writes that drain in batches.
class Dram {
 public:
  Dram(const Config& config, const Observers& observers);

  // Forgets all queues and open rows, for a new kernel.
  void restart();

  // Queues the trip, and returns when the data would come, given the mean latency.
  Ticks read(Trip& trip, Address line, SectorMask sectors, Counters& counters, Ticks latency = 0);

  // Holds the trip up only while the channel is so far behind that its write buffer is full.
  void write(Trip& trip, Address line, SectorMask sectors, Counters& counters);

  Ticks busiest() const;

 private:
  struct Channel {
    Resource bus;
    Resource activations;
    Ticks next_refresh = 0;
    std::uint32_t waiting_writes = 0;  // sectors
  };

  void refresh(Channel& channel, std::size_t index, Ticks now) const;
  Channel& open_row(const Trip& trip, Address line, SectorMask sectors, bool write, Counters& counters, bool& opened);

  const Observers& observers_;
  unsigned row_shift_;
  unsigned burst_shift_;
  Indexer channel_of_;
  std::uint32_t rows_per_channel_;
  Ticks sector_time_;
  Ticks activate_time_;
  Ticks turnaround_;
  Ticks refresh_time_ = 0;
  Ticks refresh_interval_ = 0;
  Ticks spread_;
  double reordering_;
  std::uint64_t reads_ = 0;
  Ticks write_buffer_time_;
  std::uint32_t batch_sectors_;
  std::vector<Channel> channels_;
  std::vector<std::uint32_t> open_rows_;
};

}  // namespace warpline
