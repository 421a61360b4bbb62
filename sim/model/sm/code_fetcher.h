#pragma once

#include <algorithm>
#include <vector>

#include "sim/config/config.h"
#include "sim/model/time.h"
#include "sim/stream/kernel.h"

namespace warpline {

// Brings a kernel's code to an SM when a warp first comes to it, a KiB at a time and one KiB ahead. What the launch did
// not bring to the GPU's caches comes from DRAM.
class CodeFetcher {
 public:
  void start_kernel(const Config& config, const Kernel& kernel);

  // False once the code that leads to a site has come, and where the input knows no code.
  bool may_stall(std::uint32_t site) const { return site < is_new_.size() && is_new_[site] != 0; }

  // When the code of a record is there, for a warp that began it at `start` and had its data at `resumed`.
  Ticks fetch(const Record& record, Ticks start, Ticks resumed, Ticks now);

  Bytes bytes_from_dram() const { return units_from_dram_ * kUnit; }

 private:
  static constexpr Bytes kUnit = kKiB;

  Ticks reach(std::size_t unit, Ticks time);

  std::span<const Site> sites_;
  std::size_t first_in_dram_ = 0;
  std::size_t units_from_dram_ = 0;
  Ticks unit_time_ = 0;
  Ticks dram_latency_ = 0;
  std::vector<std::uint8_t> is_new_;  // by site
  std::vector<Ticks> first_uses_;     // by unit; 0 until then
};

}  // namespace warpline
