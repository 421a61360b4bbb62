#include "sim/analysis/analysis.h"

#include <algorithm>
#include <numeric>

#include "sim/analysis/shadows.h"
#include "sim/analysis/working_sets.h"
#include "sim/model/kernel_runner.h"

namespace warpline {

std::string_view name_of(MissClass miss_class) {
  constexpr std::array kNames = {"bypassed",  "invalidated", "sector",  "first_touch",
                                 "elsewhere", "capacity",    "conflict"};
  return kNames.at(static_cast<std::size_t>(miss_class));
}

MissCounts& MissCounts::operator+=(const MissCounts& more) {
  for (std::size_t kind = 0; kind < kMissClasses; ++kind) sectors[kind] += more.sectors[kind];
  return *this;
}

std::uint64_t MissCounts::total() const { return std::accumulate(sectors.begin(), sectors.end(), std::uint64_t{0}); }

const CurvePoint& MissCurve::at(Bytes size) const {
  const auto above = std::ranges::upper_bound(points, size, {}, &CurvePoint::size);
  return points.at(std::max<std::ptrdiff_t>(above - points.begin(), 1) - 1);
}

MissCounts LevelAnalysis::misses_of(std::uint32_t site) const {
  const auto found = misses_by_site.find(site);
  return found == misses_by_site.end() ? MissCounts{} : found->second;
}

Analyzer::Analyzer(const Config& config, AnalysisChoice choice, RunOptions& options) : choice_(choice) {
  if (choice.miss_classes || choice.miss_curves) {
    validate(config);
    l1_ = std::make_unique<L1Shadow>(config);
    options.observers.push_back(l1_.get());
    shared_levels_.push_back(std::make_unique<L2Shadow>(config, l2_plan(config)));
    for (const CachePlan& plan : cache_plans(config)) {
      if (plan.level >= 0) shared_levels_.push_back(std::make_unique<L2Shadow>(config, plan));
    }
    for (const auto& level : shared_levels_) options.observers.push_back(level.get());
  }
  if (choice.working_sets) {
    working_sets_ = std::make_unique<WorkingSets>(config);
    options.observers.push_back(working_sets_.get());
  }
  if (!choice.any()) return;
  options.run_kernel = [this, run = kernel_runner_of(options)](Simulator& simulator, const KernelPtr& kernel) {
    KernelResult result = run(simulator, kernel);
    KernelAnalysis& analysis = kernels_.emplace_back();
    if (l1_) analysis.levels.push_back(l1_->finish(result));
    for (const auto& level : shared_levels_) analysis.levels.push_back(level->finish(result));
    if (working_sets_) analysis.arrays = working_sets_->finish(result, simulator);
    return result;
  };
}

Analyzer::~Analyzer() = default;

}  // namespace warpline
