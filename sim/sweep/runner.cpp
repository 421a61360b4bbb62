#include "sim/sweep/runner.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "sim/base/error.h"
#include "sim/base/json.h"
#include "sim/base/parallel.h"

namespace warpline {
namespace {

void run_point(const Plan& plan, SweepPoint& point, InputCache& cache, const SweepFolder* folder,
               const ProgressCallback& progress) {
  Json json;
  try {
    json = plan.run(point, cache, progress);
    point.result = read_saved_run(json, point.id, false);
  } catch (const Error& error) {
    point.error = error.what();
  } catch (const std::bad_alloc&) {
    point.error = "out of memory; try fewer --jobs or a smaller cache, or raise the limit";
  }
  if (folder == nullptr) return;
  if (point.done()) {
    folder->save_result(point, json_text(json));
  } else {
    folder->save_failure(point);
  }
}

}  // namespace

std::vector<SweepPoint*> waiting_points(Sweep& sweep, Shard shard) {
  std::vector<SweepPoint*> points;
  for (std::size_t index = 0; index < sweep.points.size(); ++index) {
    if (shard.has(index) && sweep.points[index].waiting()) points.push_back(&sweep.points[index]);
  }
  return points;
}

void run_points(const Plan& plan, const std::vector<SweepPoint*>& points, std::size_t jobs, const SweepFolder* folder,
                const std::function<void(std::size_t)>& on_point, const PointWatcher& watch) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t finished = 0;
  std::exception_ptr fault;
  const auto work = [&] {
    try {
      InputCache cache;
      for (std::size_t index = next++; index < points.size(); index = next++) {
        run_point(plan, *points[index], cache, folder, watch ? watch(*points[index]) : ProgressCallback());
        const std::lock_guard lock(mutex);
        if (on_point) on_point(++finished);
      }
    } catch (...) {
      next = points.size();
      const std::lock_guard lock(mutex);
      fault = std::current_exception();
    }
  };
  run_on_threads(std::min(jobs, points.size()), work, [&] { next = points.size(); });
  if (fault) std::rethrow_exception(fault);
}

}  // namespace warpline
