#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

#include "sim/base/units.h"

namespace warpline {

// The queues before an SM's pipeline, which takes an access from each in turn. They hold warps, by number, each with a
// burst of accesses. A warp that finds its queue full waits outside, and the oldest block's gets the next room.
class AccessQueues {
 public:
  static constexpr std::uint32_t kNobody = ~std::uint32_t{0};

  // `room` is for the accesses of all queues together; 0 is no limit.
  void restart(std::size_t warps, std::uint32_t queues, std::uint32_t room) {
    queues_.assign(queues, {.ring = std::vector<Burst>(std::bit_ceil(warps))});
    last_place_ = static_cast<std::uint32_t>(std::bit_ceil(warps) - 1);
    room_ = room != 0 ? divide_rounding_up(room, queues) : ~std::uint32_t{0};
    warps_ = turn_ = 0;
  }

  bool empty() const { return warps_ == 0; }

  void push(std::uint32_t warp, std::uint32_t scheduler, std::uint64_t block, std::uint32_t accesses) {
    Queue& queue = queues_[scheduler % queues_.size()];
    const Burst burst{static_cast<std::uint16_t>(warp), static_cast<std::uint16_t>(accesses)};
    ++warps_;
    if (queue.taken < room_) return admit(queue, burst);
    queue.outside.push_back({block, burst});
    std::ranges::push_heap(queue.outside, std::greater{});
  }

  struct Turn {
    std::uint32_t warp;
    bool has_more;  // in its burst
  };

  // Takes one access. end_turn() must follow.
  Turn next_turn() {
    do {
      turn_ = turn_ + 1 == queues_.size() ? 0 : turn_ + 1;
    } while (queues_[turn_].size == 0);
    Queue& queue = queues_[turn_];
    Burst& burst = queue.ring[queue.first & last_place_];
    --queue.taken;
    return {burst.warp, --burst.accesses > 0};
  }

  void end_turn(bool warp_stays) {
    Queue& queue = queues_[turn_];
    if (!warp_stays) {
      queue.taken -= queue.ring[queue.first++ & last_place_].accesses;
      --queue.size;
      --warps_;
    }
    while (queue.taken < room_ && !queue.outside.empty()) {
      std::ranges::pop_heap(queue.outside, std::greater{});
      admit(queue, queue.outside.back().burst);
      queue.outside.pop_back();
    }
  }

  // The warp at this place of the queue that had the last turn, or kNobody.
  std::uint32_t warp_at(std::uint32_t place) const {
    const Queue& queue = queues_[turn_];
    return place < queue.size ? queue.ring[(queue.first + place) & last_place_].warp : kNobody;
  }

 private:
  struct Burst {
    std::uint16_t warp = 0;
    std::uint16_t accesses = 0;

    auto operator<=>(const Burst&) const = default;
  };
  struct Outsider {
    std::uint64_t block;
    Burst burst;

    auto operator<=>(const Outsider&) const = default;
  };
  struct Queue {
    std::vector<Burst> ring;
    std::vector<Outsider> outside;  // a heap
    std::uint32_t first = 0;
    std::uint32_t size = 0;
    std::uint32_t taken = 0;  // of its room
  };

  void admit(Queue& queue, Burst burst) const {
    queue.ring[(queue.first + queue.size++) & last_place_] = burst;
    queue.taken += burst.accesses;
  }

  std::vector<Queue> queues_;
  std::uint32_t last_place_ = 0;
  std::uint32_t room_ = 0;
  std::uint32_t warps_ = 0;
  std::uint32_t turn_ = 0;
};

}  // namespace warpline
