#include "sim/explain/activity.h"

#include <algorithm>
#include <cmath>

namespace warpline {

void Activity::add_traffic(Link link, double cycle, Bytes bytes) {
  constexpr std::size_t kMostSlices = 160;
  while (cycle >= kMostSlices * slice_cycles_) {
    std::vector<Slice> merged(divide_rounding_up(slices_.size(), 2));
    for (std::size_t slice = 0; slice < slices_.size(); ++slice) {
      for (const Link each : {IntoL1, IntoL2, IntoDram}) merged[slice / 2][each] += slices_[slice][each];
    }
    slices_ = std::move(merged);
    slice_cycles_ *= 2;
  }
  const auto slice = static_cast<std::size_t>(std::max(cycle, 0.0) / slice_cycles_);
  if (slice >= slices_.size()) slices_.resize(slice + 1);
  slices_[slice][link] += bytes;
}

void Activity::add_traffic(Link link, double from, double to, Bytes bytes) {
  while (bytes > 0) {
    const double end = std::min(to, (std::floor(from / slice_cycles_) + 1) * slice_cycles_);
    const Bytes part = end < to ? std::llround(static_cast<double>(bytes) * (end - from) / (to - from)) : bytes;
    add_traffic(link, from, part);
    bytes -= part;
    from = end;
  }
}

void Activity::add_latency(double cycles) {
  const auto bin = static_cast<std::size_t>(2 * std::log2(std::max(cycles, 1.0)));
  if (bin >= latency_bins_.size()) latency_bins_.resize(bin + 1);
  ++latency_bins_[bin];
}

double Activity::latency_bin_start(std::size_t bin) { return std::exp2(static_cast<double>(bin) / 2); }

}  // namespace warpline
