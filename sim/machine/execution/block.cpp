#include "sim/machine/execution/block.h"

#include <algorithm>
#include <utility>

namespace warpline::machine {

Block::Block(Grid& grid, Cluster& its_cluster, Word its_rank)
    : cluster(its_cluster),
      rank(its_rank),
      entry(grid.instruction_at(grid.job.program.entry)),
      grid_(grid),
      shared_(divide_rounding_up(grid.shared_bytes, sizeof(Row))) {
  for (unsigned warp = 0; warp < grid.job.launch.warps_per_block(); ++warp) warps.emplace_back(grid, *this, warp);
}

void Block::start(std::uint64_t its_number, std::uint64_t first_cycle) {
  number = its_number;
  place = place_in(grid_.job.launch.grid, number);
  ended_phases.clear();
  if (grid_.job.skips != Skipping::Nothing)
    grid_.unknown_inside.learn(reinterpret_cast<Address>(shared()), grid_.shared_bytes);
  running_warps_ = warps.size();
  barriers_ = {};
  std::ranges::fill(shared_, Row{});
  for (Warp& warp : warps) warp.start(first_cycle);
}

void Block::arrive(unsigned barrier, unsigned warp, const Arrival& arrival) {
  Barrier& state = barriers_[barrier];
  state = {state.warps + 1, state.threads + std::popcount(arrival.lanes),
           state.agreeing + std::popcount(arrival.agreeing), arrival.threads,
           state.waiting | (arrival.waits ? Mask{1} << warp : 0)};
  open_if_complete(barrier);
}

void Block::end_warp() {
  --running_warps_;
  for (unsigned barrier = 0; barrier < kBlockBarriers; ++barrier) open_if_complete(barrier);
}

void Block::open_if_complete(unsigned barrier) {
  const Barrier state = barriers_[barrier];
  if (state.warps == 0 || state.warps * kLanes < (state.expected != 0 ? state.expected : running_warps_ * kLanes))
    return;
  barriers_[barrier] = {};
  for_each_lane(state.waiting, [&](unsigned index) {
    Warp& warp = warps[index];
    warp.agreeing_threads = state.agreeing;
    warp.arrived_threads = state.threads;
    warp.paths.release(Paths::State::AtBarrier, barrier);
  });
}

Cluster::Cluster(Grid& grid) : grid_(grid) {
  for (Word rank = 0; rank < grid.cluster.count(); ++rank) blocks.emplace_back(grid, *this, rank);
}

void Cluster::start(std::uint64_t number, std::uint64_t first_cycle) {
  has_arrivals_ = false;
  for (Block& block : blocks) block.start(block_in_cluster(grid_.job.launch, number, block.rank), first_cycle);
}

void Cluster::take_turn() {
  for_each_warp([](Warp& warp) { warp.is_resting = false; });
  // Warps that pass barriers for ever must rest too.
  constexpr std::uint64_t kMostWarpTurns = 32;
  const std::uint64_t end = grid_.outcome.instructions + kMostWarpTurns * grid_.job.turn;
  bool ran = true;
  while (ran && grid_.outcome.instructions < end && !has_ended()) {
    ran = false;
    for_each_warp([&](Warp& warp) { ran = warp.run() || ran; });
  }
}

bool Cluster::has_ended() const { return std::ranges::all_of(blocks, &Block::has_ended); }

void Cluster::arrive(Warp& warp, Mask lanes) {
  warp.at_cluster_barrier |= lanes;
  // Its lanes may come one by one, but the stream counts warps.
  if ((warp.paths.alive & ~warp.at_cluster_barrier) == 0)
    warp.recorder.add(*warp.current, Space::None, {.mask = warp.at_cluster_barrier});
  has_arrivals_ = true;
  open_barrier_if_complete();
}

void Cluster::open_barrier_if_complete() {
  if (!has_arrivals_) return;
  Mask missing = 0;
  for_each_warp([&](const Warp& warp) { missing |= warp.paths.alive & ~warp.at_cluster_barrier; });
  if (missing != 0) return;
  has_arrivals_ = false;
  for_each_warp([](Warp& warp) {
    warp.at_cluster_barrier = 0;
    warp.paths.release(Paths::State::AtClusterBarrier, 0);
  });
}

}  // namespace warpline::machine
