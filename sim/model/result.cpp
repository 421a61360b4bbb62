#include "sim/model/result.h"

#include <algorithm>

#include "sim/config/config.h"

namespace warpline {

std::string_view name_of(Limit limit) {
  constexpr std::array kNames = {"issue", "l1",         "crossbar", "l2_bank", "fabric",
                                 "dram",  "block_rate", "latency",  "launch"};
  return kNames.at(static_cast<std::size_t>(limit));
}

std::string_view describe(Limit limit) {
  constexpr std::array kDescriptions = {"instruction issue",
                                        "the L1 and shared-memory pipeline",
                                        "an SM's link to L2",
                                        "the busiest L2 bank",
                                        "the link between L2 partitions",
                                        "DRAM bandwidth",
                                        "the rate at which blocks start",
                                        "latency: too few requests are in flight to keep any unit busy",
                                        "the cost of the launch itself"};
  return kDescriptions.at(static_cast<std::size_t>(limit));
}

Limit busiest_limit(const std::array<double, kResources>& utilization) {
  // A unit that works less than this share of the time is not what holds the kernel back.
  constexpr double kSaturated = 0.6;
  const auto* fullest = std::ranges::max_element(utilization);
  return *fullest >= kSaturated ? static_cast<Limit>(fullest - utilization.begin()) : Limit::Latency;
}

std::uint64_t wasted_bytes(const Counters& counters) {
  constexpr Bytes kPassBytes = 128;
  const auto excess = [used = counters.bytes_used()](std::uint64_t sectors) {
    return sectors * kSectorBytes > used ? sectors * kSectorBytes - used : 0;
  };
  return excess(counters.sectors()) + excess(counters.l2_sectors()) + excess(counters.dram_sectors()) +
         counters.shared_conflicts() * kPassBytes;
}

}  // namespace warpline
