#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "sim/sweep/plan.h"
#include "sim/sweep/sweep_folder.h"

namespace warpline {

// Every `count`-th point, from the `index`-th. Both count from 1.
struct Shard {
  std::size_t index = 1;
  std::size_t count = 1;

  bool has(std::size_t point) const { return point % count == index - 1; }
};

std::vector<SweepPoint*> waiting_points(Sweep& sweep, Shard shard = {});

// Gives a point that is about to run a progress callback of its own. Threads call it at once.
using PointWatcher = std::function<ProgressCallback(const SweepPoint&)>;

// Runs points of the plan's sweep on `jobs` threads, and gives each its result or its error. With a folder, each is
// saved as it ends; if that fails, the sweep stops and throws. `on_point` gets the count so far, one call at a time.
void run_points(const Plan& plan, const std::vector<SweepPoint*>& points, std::size_t jobs, const SweepFolder* folder,
                const std::function<void(std::size_t)>& on_point = {}, const PointWatcher& watch = {});

}  // namespace warpline
