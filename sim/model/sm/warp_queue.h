#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "sim/model/host_prefetch.h"

namespace warpline {

// Warps that wait their turn, by number. Each is in it at most once.
class WarpQueue {
 public:
  void restart(std::size_t warps) {
    ring_.resize(std::bit_ceil(warps));
    last_place_ = static_cast<std::uint32_t>(ring_.size() - 1);
    first_ = size_ = 0;
  }

  void preload() const { host_prefetch(&ring_[first_ & last_place_]); }

  bool empty() const { return size_ == 0; }
  std::uint32_t size() const { return size_; }
  std::uint32_t operator[](std::uint32_t turn) const { return ring_[(first_ + turn) & last_place_]; }

  void push(std::uint32_t warp) { ring_[(first_ + size_++) & last_place_] = static_cast<std::uint16_t>(warp); }
  std::uint32_t pop() {
    --size_;
    return ring_[first_++ & last_place_];
  }

 private:
  std::vector<std::uint16_t> ring_;
  std::uint32_t last_place_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace warpline
