#pragma once

#include <vector>

#include "sim/model/indexer.h"
#include "sim/model/sectors.h"
#include "sim/model/slice/memory_level.h"
#include "sim/model/slicing.h"

namespace warpline {

// One slice's channels. Each has a data bus, a limit on how fast rows open, and writes that drain in batches.
class Dram final : public MemoryLevel {
 public:
  Dram(const Config& config, std::uint32_t slice, Books& books);

  Ticks serve(const LineRequest& request, Trip& trip) override;

  // Also closes the rows.
  void restart() override;

  Ticks busiest() const;

 private:
  struct Channel {
    Resource bus;
    Resource activations;
    Ticks next_refresh = 0;
    std::uint32_t waiting_writes = 0;  // sectors
  };

  Ticks read(Trip& trip, std::uint64_t line, SectorMask sectors, Counters& counters);

  // Holds the trip up only while the channel is so far behind that its write buffer is full.
  void write(Trip& trip, std::uint64_t line, SectorMask sectors, Counters& counters);

  Ticks take_write(const LineRequest& request, Trip& trip, Counters& counters);
  std::uint32_t number_of(std::uint32_t channel) const { return (channel << slicing_.bits()) + slice_; }
  void report(const Trip& trip, std::uint64_t line, SectorMask sectors, bool write, std::uint32_t channel);
  void refresh(Channel& channel, std::uint32_t number, Ticks now) const;
  Channel& open_row(const Trip& trip, std::uint64_t line, SectorMask sectors, bool write, Counters& counters,
                    bool& opened);

  Books& books_;
  Slicing slicing_;
  std::uint32_t slice_;
  unsigned line_shift_;
  unsigned row_shift_;  // of a line's number
  unsigned burst_shift_;
  std::vector<Channel> channels_;
  Indexer channel_of_;
  std::uint32_t rows_per_channel_;
  std::vector<std::uint32_t> open_rows_;
  Ticks latency_;
  Ticks spread_;
  double reordering_;
  std::uint32_t batch_sectors_;
  Ticks sector_time_;
  Ticks activate_time_;
  Ticks turnaround_;
  Ticks write_buffer_time_;
  Ticks refresh_time_ = 0;
  Ticks refresh_interval_ = 0;
  std::uint64_t reads_ = 0;
};

}  // namespace warpline
