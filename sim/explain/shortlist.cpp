#include "sim/explain/shortlist.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/parallel.h"
#include "sim/base/text.h"
#include "sim/explain/rewriting/rewrite.h"
#include "sim/model/kernel_runner.h"
#include "sim/model/occupancy.h"
#include "sim/run/packed_rows.h"
#include "sim/stream/memory_kernel.h"

namespace warpline {
namespace {

constexpr std::size_t kMostKeptLaunches = 32;
constexpr std::size_t kMostTriedKernels = 3;
constexpr double kLeastTriedShare = 0.05;

// A trial is this fraction of the run's work, within limits of about a tenth of a second and a second.
constexpr std::uint64_t kTrialsInARun = 40;
constexpr std::uint64_t kLeastTrialWork = 200'000;
constexpr std::uint64_t kMostTrialWork = 2'000'000;
// A trial needs a whole wave of blocks, which may be this many times as much.
constexpr std::uint64_t kWaveAllowance = 3;

// 0 if even one wave is too much.
std::uint64_t blocks_within(std::uint64_t work, const Kernel& kernel, const KernelResult& whole, const Config& config) {
  const double of_a_block = static_cast<double>(simulation_work(whole) + 1) / static_cast<double>(kernel.block_count());
  const std::uint64_t wave = round_up(blocks_at_once(whole.occupancy, config), kernel.launch().cluster.count());
  const auto affordable = static_cast<std::uint64_t>(std::min(static_cast<double>(work) / of_a_block, 1e18));
  const std::uint64_t blocks = std::min(kernel.block_count(), round_up(std::max<std::uint64_t>(affordable, 1), wave));
  return blocks / kWaveAllowance <= affordable && affordable > 0 ? blocks : 0;
}

// Samples the requests of its first blocks, among the allocations that it had, and tries fixes on the whole kernel.
std::optional<ExplainedKernel> explain_alone(const KernelPtr& kernel, std::uint64_t blocks, const KernelResult& whole,
                                             Config config, std::uint64_t work) {
  config.l2.persist_window.clear();
  std::vector<Event> events;
  for (const ArrayResult& array : whole.arrays) events.emplace_back(array.allocation);
  const auto first_blocks = std::make_shared<RewrittenKernel>(kernel);
  first_blocks->keep_first_blocks(blocks);
  events.emplace_back(first_blocks);
  MemorySource source(std::move(events), {});
  RunOptions options;
  Recorder recorder(config, options);
  simulate(source, config, options);
  std::vector<Recording> recordings = recorder.take();
  if (recordings.empty()) return std::nullopt;
  recordings.front().kernel = kernel;
  recordings.front().result = whole;
  return explain_recording(std::move(recordings.front()), config, {.work_of_trial = work});
}

}  // namespace

void add_best_fix(Overview& overview, const ExplainedKernel& kernel, const Config& config) {
  if (!kernel.advice) return;
  overview.has_tried_fixes = true;
  if (kernel.advice->fixes.empty()) return;
  const Fix& fix = kernel.advice->fixes.front();
  const std::size_t rank = overview.kernel_of.at(kernel.launch);
  const KernelGroup& group = overview.kernels[rank];
  // No fix shortens the launch itself.
  const double before = kernel.advice->before.seconds;
  const double work = before - launch_seconds(kernel.result.launch, config);
  const double share = work > 0 ? std::min((before - fix.after.seconds) / work, 1.0) : 0;
  std::string location;
  for (const SiteResult& site : kernel.result.sites) {
    if (location.empty() && site.site.line != 0 && std::ranges::count(fix.sites, site.index) > 0)
      location = location_of(site.site);
  }
  overview.add({fix.kind, fix.title, fix.how, rank, location, share * (group.cost.seconds - group.launch_seconds),
                fix.is_bound()});
}

Shortlist::Shortlist(RunOptions& options) {
  options.run_kernel = [this, run = kernel_runner_of(options)](Simulator& simulator, const KernelPtr& kernel) {
    KernelResult result = run(simulator, kernel);
    keep(kernel, result);
    return result;
  };
}

void Shortlist::keep(const KernelPtr& kernel, const KernelResult& result) {
  const std::size_t launch = launches_++;
  Entry& entry = by_name_[result.launch.name];
  entry.all_cycles += result.cycles;
  if (entry.kernel && entry.cycles >= result.cycles) return;
  if (!entry.kernel) kept_.push_back(&entry);
  entry = {entry.all_cycles, result.cycles, launch, kernel};
  if (kept_.size() <= kMostKeptLaunches) return;
  const auto least = std::ranges::min_element(kept_, {}, &Entry::all_cycles);
  (*least)->kernel.reset();
  kept_.erase(least);
}

void Shortlist::try_fixes(Overview& overview, const RunResult& result, unsigned jobs) const {
  std::uint64_t work = 0;
  for (const KernelResult& launch : result.kernels) work += launch.sampled ? 0 : simulation_work(launch);
  work = std::clamp(work / kTrialsInARun, kLeastTrialWork, kMostTrialWork);

  std::vector<std::pair<const Entry*, std::uint64_t>> tried;  // with their blocks
  std::vector<std::string> too_large;
  for (const KernelGroup& group : overview.kernels) {
    const bool is_minor =
        &group != overview.kernels.data() && overview.share_of_time(group.cost.seconds) < kLeastTriedShare;
    if (is_minor || tried.size() == kMostTriedKernels) break;
    const Entry& entry = by_name_.at(group.name);
    if (!entry.kernel || entry.kernel->block_count() == 0) continue;
    const std::uint64_t blocks = blocks_within(work, *entry.kernel, result.kernels[entry.launch], result.config);
    if (blocks > 0) tried.emplace_back(&entry, blocks);
    if (blocks == 0) too_large.push_back(group.short_name);
  }
  std::vector<std::optional<ExplainedKernel>> explained(tried.size());
  parallel_for(tried.size(), jobs, [&](std::size_t place) {
    const auto& [entry, blocks] = tried[place];
    explained[place] =
        explain_alone(entry->kernel, blocks, with_rows(result.kernels[entry->launch]), result.config, work);
    if (explained[place]) explained[place]->launch = entry->launch;
  });
  for (const std::optional<ExplainedKernel>& kernel : explained) {
    if (kernel) add_best_fix(overview, *kernel, result.config);
  }
  if (too_large.empty()) return;
  overview.notes.push_back(fmt::format("Fixes would take long to try on {}{}; 'warpline explain' tries them.",
                                       shorten(too_large.front(), 50),
                                       too_large.size() > 1 ? fmt::format(" and {} more", too_large.size() - 1) : ""));
}

}  // namespace warpline
