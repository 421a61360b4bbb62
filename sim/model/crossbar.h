#pragma once

#include <vector>

#include "sim/model/l2_cache.h"
#include "sim/model/prefetcher.h"

namespace warpline {

// Carries the SMs' requests to L2: each SM's ports and its limit on requests in flight, and each cluster's merger of
// reads. Lines are L1's, by number; they are cut or placed to fit L2's.
class Crossbar {
 public:
  Crossbar(const Config& config, L2Cache& l2);

  void restart();

  void preload(std::uint32_t sm, std::uint64_t l2_line) const {
    host_prefetch(&reads_[read_slot(links_[sm], l2_line)]);
  }
  std::uint32_t partition_of(std::uint32_t sm) const { return links_[sm].partition; }

  // `stream` is for the prefetcher.
  Ticks read(Trip& trip, std::uint64_t line, SectorMask sectors, std::uint64_t stream);
  Ticks write(Trip& trip, std::uint64_t line, const Written& written);
  Ticks atomic(Trip& trip, std::uint64_t line, SectorMask sectors, bool returns);

  // Fills L2 alone.
  void prefetch(Trip& trip, std::uint64_t line, SectorMask sectors);

  // Until then the SM has all the requests in flight that it may.
  Ticks full_until(std::uint32_t sm) const { return links_[sm].full_until; }

  Ticks busiest() const;

 private:
  struct Link {
    Resource up;
    Resource down;
    Ticks full_until = 0;
    std::uint32_t oldest = 0;  // in its part of in_flight_
    std::uint32_t cluster = 0;
    std::uint32_t partition = 0;
  };
  struct ReadInFlight {
    std::uint64_t line = 0;
    Ticks open_until = 0;
    Ticks done = 0;
    SectorMask sectors = 0;
    std::uint16_t readers = 0;
    std::uint32_t sm = 0;
  };

  std::size_t read_slot(const Link& link, std::uint64_t line) const {
    return std::size_t{link.cluster} * merge_entries_ + pick(scramble(line), merge_entries_);
  }

  template <typename Send>
  Ticks for_each_l2_line(std::uint64_t line, SectorMask sectors, Send send);
  void send(Trip& trip, Link& link, Ticks cost);
  Ticks track(const Trip& trip, Link& link, Ticks done);
  Ticks read_or_join(Trip& trip, const Link& link, std::uint64_t line, SectorMask sectors);
  void run_prefetcher(const Trip& trip, std::uint32_t partition, std::uint64_t line, std::uint64_t stream);

  L2Cache& l2_;
  unsigned l1_shift_;
  unsigned l2_shift_;
  Ticks request_time_;
  Ticks up_sector_time_;
  Ticks down_sector_time_;
  std::uint32_t outstanding_;
  std::uint32_t merge_entries_;
  std::uint32_t merge_limit_;
  Ticks merge_window_;
  std::vector<Link> links_;
  ZeroedArray<Ticks> in_flight_;  // for each SM, a ring of the times at which its latest requests end
  ZeroedArray<ReadInFlight> reads_;
  Prefetcher prefetcher_;
};

}  // namespace warpline
