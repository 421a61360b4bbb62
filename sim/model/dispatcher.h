#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "sim/model/block_order.h"
#include "sim/model/cluster_order.h"
#include "sim/model/sm/sm.h"

namespace warpline {

// Gives blocks to the places that SMs have for them. The blocks of a cluster start together, in a gang of places.
class Dispatcher {
 public:
  using Start = std::function<void(std::uint32_t sm, const BlockStart&)>;

  Dispatcher(const Kernel& kernel, const Config& config, const Occupancy& occupancy, Ticks start);

  // An SM's places, numbered among those of the GPU.
  std::span<const std::uint32_t> places_of(std::uint32_t sm) const { return places_of_[sm]; }

  std::size_t place_count() const { return places_.size(); }
  Ticks code_ready() const { return code_ready_; }
  Ticks busy() const { return starts_.busy; }

  void fill_all_places(std::uint64_t cycle, const Start& start);
  void offer(const Offer& offer);

  // The cycle at which it next has a block to start; kNever if it has none.
  std::uint64_t next_round() const { return offers_.empty() ? kNever : offers_.top().cycle + round_; }

  // All offers before `end` must have been made.
  void run_until(std::uint64_t end, const Start& start);

 private:
  struct IsLater {
    bool operator()(const Offer& a, const Offer& b) const { return a.cycle > b.cycle; }
  };

  struct Gang {
    std::uint32_t running = 0;  // blocks
    std::uint64_t free_at = 0;
  };

  void add_place(std::uint32_t sm);
  void fill(const Offer& place, std::uint64_t cycle, const Start& start);
  void fill_gang(std::uint32_t gang, std::uint64_t cycle, const Start& start);
  Ticks first_instruction(std::uint32_t sm, std::uint64_t cycle);
  std::uint32_t gang_of(const Offer& place) const { return places_of_[place.sm][place.place] / gang_size_; }

  BlockOrder order_;
  std::uint32_t gang_size_;
  std::optional<ClusterOrder> clusters_;
  std::uint64_t clusters_started_ = 0;
  std::vector<Gang> gangs_;
  std::vector<Offer> places_;
  std::vector<std::vector<std::uint32_t>> places_of_;
  std::priority_queue<Offer, std::vector<Offer>, IsLater> offers_;
  std::vector<Offer> in_round_;
  Resource starts_;
  Ticks code_ready_;
  Ticks block_interval_;
  std::uint64_t round_;
  std::uint32_t start_spread_;
  std::uint32_t sms_in_step_;
};

}  // namespace warpline
