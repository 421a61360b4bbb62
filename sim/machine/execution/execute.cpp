#include "sim/machine/execution/execute.h"

#include <algorithm>
#include <memory>

#include "sim/base/hash.h"
#include "sim/machine/execution/block.h"
#include "sim/machine/sass_opcode.h"

namespace warpline::machine {
namespace {

// A cluster runs to its end before the next starts, which keeps its registers in the processor's cache. Only those that
// wait stay resident, up to as many as the GPU holds, and they then take turns.
class Scheduler {
 public:
  explicit Scheduler(Grid& grid)
      : grid_(grid),
        clusters_(grid.job.launch.grid.count() / grid.cluster.count()),
        most_resident_(
            std::max<std::uint64_t>(std::uint64_t{grid.job.sms} * grid.job.blocks_per_sm / grid.cluster.count(), 1)) {}

  void run() {
    while (started_ < clusters_ || !resident_.empty()) {
      const std::uint64_t changes = grid_.changes;
      std::erase_if(resident_, [&](std::unique_ptr<Cluster>& cluster) { return take_turn(cluster); });
      while (started_ < clusters_ && resident_.size() < most_resident_) start_cluster();
      grid_.is_stalled = grid_.changes == changes;
      if (grid_.is_stalled) {
        watch_stall();
      } else {
        stalled_rounds_ = 0;
      }
    }
    grid_.outcome.cycles = std::max(longest_, grid_.outcome.instructions / (4 * grid_.job.sms));
  }

 private:
  void start_cluster() {
    std::unique_ptr<Cluster> cluster = spare_ ? std::move(spare_) : std::make_unique<Cluster>(grid_);
    cluster->start(started_++, grid_.job.first_cycle);
    if (!take_turn(cluster)) resident_.push_back(std::move(cluster));
  }

  // True if it has ended, and has been taken away.
  bool take_turn(std::unique_ptr<Cluster>& cluster) {
    constexpr std::uint64_t kTurnsBetweenReports = 16;
    cluster->take_turn();
    if (grid_.outcome.instructions >= next_report_) {
      grid_.surroundings.progress(grid_.outcome.instructions, blocks_done_);
      next_report_ = grid_.outcome.instructions + kTurnsBetweenReports * grid_.job.turn;
    }
    if (!cluster->has_ended()) {
      check_for_deadlock(*cluster);
      return false;
    }
    cluster->for_each_warp(
        [&](const Warp& warp) { longest_ = std::max(longest_, warp.cycle() - grid_.job.first_cycle); });
    blocks_done_ += cluster->blocks.size();
    spare_ = std::move(cluster);
    return true;
  }

  static bool can_run(const Warp& warp) { return warp.paths.active != 0 || warp.paths.has_ready() || warp.is_resting; }

  static void check_for_deadlock(Cluster& cluster) {
    bool any_can_run = false;
    cluster.for_each_warp([&](const Warp& warp) { any_can_run = any_can_run || can_run(warp); });
    if (any_can_run) return;
    cluster.for_each_warp([](const Warp& warp) {
      for (const Paths::Path& path : warp.paths.others()) {
        fail("{} waits for threads that never come, which is a deadlock; check that they all reach it",
             warp.describe(first_lane(path.lanes), path.next[-1]));
      }
    });
  }

  template <typename Visit>
  void for_each_runnable(Visit visit) {
    for (const auto& cluster : resident_) {
      cluster->for_each_warp([&](Warp& warp) {
        if (can_run(warp)) visit(warp);
      });
    }
  }

  // No warp has changed memory for a whole round. If they return to an earlier state, none ever will.
  void watch_stall() {
    constexpr std::uint64_t kPatienceWithLanes = 32;  // rounds
    constexpr std::uint64_t kPatienceWithBarriers = 2000;
    std::uint64_t digest = 0;
    bool all_wait_on_barriers = true;
    for_each_runnable([&](const Warp& warp) {
      digest = scramble(digest + warp.digest());
      all_wait_on_barriers =
          all_wait_on_barriers && warp.failed_waits > kPatienceWithBarriers && !warp.has_used_whole_turn;
    });
    const bool repeats = stalled_rounds_ > 0 && digest == earlier_digest_;
    if (std::has_single_bit(++stalled_rounds_)) earlier_digest_ = digest;
    if (!repeats && stalled_rounds_ < kPatienceWithLanes) return;

    bool freed_lanes = false;
    for_each_runnable([&](Warp& warp) {
      if (!warp.has_used_whole_turn) freed_lanes = warp.paths.abandon_convergence() || freed_lanes;
    });
    if (freed_lanes) stalled_rounds_ = 0;
    if (freed_lanes || !(repeats || all_wait_on_barriers)) return;
    for_each_runnable([&](const Warp& warp) { report_endless_wait(warp); });
  }

  [[noreturn]] void report_endless_wait(const Warp& warp) const {
    const std::string advice =
        started_ < clusters_ ? fmt::format("only {} blocks fit on the GPU at once, and they cannot wait for later ones",
                                           format_count(most_resident_ * grid_.cluster.count()))
                             : "check its condition; kernels run one at a time here, while the host waits";
    warp.fault(warp.paths.active != 0 ? first_lane(warp.paths.active) : first_lane(warp.paths.alive),
               "is in a loop that can never end, and no other thread will change that, which is a deadlock; " + advice);
  }

  Grid& grid_;
  std::uint64_t clusters_;
  std::uint64_t most_resident_;
  std::uint64_t started_ = 0;
  std::uint64_t blocks_done_ = 0;
  std::vector<std::unique_ptr<Cluster>> resident_;
  std::unique_ptr<Cluster> spare_;
  std::uint64_t next_report_ = 0;
  std::uint64_t longest_ = 0;  // cycles of a warp
  std::uint64_t stalled_rounds_ = 0;
  std::uint64_t earlier_digest_ = 0;
};

}  // namespace

Outcome execute(const Job& job, DeviceMemory& memory, SourceLines& sources, Surroundings& surroundings) {
  Grid grid(job, memory, sources, surroundings);
  Scheduler(grid).run();
  note_unknown_modifiers(grid.outcome.sites, grid.outcome.notes);
  return std::move(grid.outcome);
}

}  // namespace warpline::machine
