#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/base/units.h"

namespace warpline {

// A kernel's traffic over time and its loads' latencies, in constant memory.
class Activity {
 public:
  enum Link : std::uint8_t { IntoL1, IntoL2, IntoDram };
  using Slice = std::array<Bytes, 3>;  // by Link

  // Bytes that a level served at one cycle, or evenly between two. Cycles count from the start of the kernel.
  void add_traffic(Link link, double cycle, Bytes bytes);
  void add_traffic(Link link, double from, double to, Bytes bytes);
  void add_latency(double cycles);

  const std::vector<Slice>& slices() const { return slices_; }
  double slice_cycles() const { return slice_cycles_; }

  // Loads by latency. Each bin starts where the one before ends, and two bins make a doubling.
  const std::vector<std::uint64_t>& latency_bins() const { return latency_bins_; }
  static double latency_bin_start(std::size_t bin);

 private:
  std::vector<Slice> slices_;
  double slice_cycles_ = 32;
  std::vector<std::uint64_t> latency_bins_;
};

}  // namespace warpline
