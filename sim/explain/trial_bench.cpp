#include "sim/explain/trial_bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/explain/rewriting/rewrite.h"
#include "sim/explain/rewriting/warp_trace.h"
#include "sim/filter/warp_survey.h"
#include "sim/model/occupancy.h"
#include "sim/report/words.h"
#include "sim/sampling/loop_parts.h"
#include "sim/sampling/scaling.h"

namespace warpline {
namespace {

// A trial needs a whole wave of blocks, which may be this many times its work. A changed kernel holds the records of
// those blocks in memory.
constexpr double kTrialsInAWave = 5;
constexpr double kMostRecordsOfAWave = 4'000'000;

WarpSurvey whole_survey(const Kernel& kernel) {
  return survey_warps(kernel, [](std::uint64_t) { return true; });
}

// The first of `parts` equal parts of each long loop.
KernelPtr with_loops_cut(const KernelPtr& kernel, const WarpSurvey& survey, std::uint64_t parts) {
  constexpr std::uint64_t kFewestRunsKept = 4;
  constexpr std::uint64_t kLevelsOfATree = 10;  // which is not the same with fewer
  struct Cut {
    Cut(KernelPtr its_kernel, HeadRuns its_runs)
        : whole(std::move(its_kernel)), runs(std::move(its_runs)), heads(*whole, runs) {}

    KernelPtr whole;
    HeadRuns runs;
    LoopHeads heads;
  };
  parts = std::min(parts, std::bit_floor(std::ranges::max(survey.most_runs) / kFewestRunsKept));
  if (parts <= 1) return kernel;
  HeadRuns runs;
  for (const std::uint64_t most : survey.most_runs)
    runs.push_back(most >= parts && most > kLevelsOfATree ? most / parts : 0);
  const auto cut = std::make_shared<Cut>(kernel, std::move(runs));
  return {cut, &cut->heads};
}

}  // namespace

TrialBench::TrialBench(const Recording& recording, Config config, const AdviceOptions& options)
    : recording_(recording),
      config_(std::move(config)),
      options_(options),
      kernel_(recording.kernel),
      is_recording_a_trial_(recording.is_cold && config_.l2.persist_window.empty()) {
  // A window may name an array that this kernel does not touch, and a fix may move the one that it names.
  config_.l2.persist_window.clear();
  const KernelResult& result = recording.result;
  const auto work = static_cast<double>(simulation_work(result));
  const auto allowed = static_cast<double>(options.work_of_trial);
  const double waves =
      static_cast<double>(kernel_->block_count()) / static_cast<double>(blocks_at_once(result.occupancy, config_));
  const auto records = static_cast<double>(result.total.requests() + result.total.shared_requests());
  // Barriers and other records are not in that count, and some blocks are longer than the mean.
  const double of_block = 2 * records / static_cast<double>(kernel_->block_count()) / BlockReader::kMostSteps;
  const double excess = std::max(
      std::max(work / (kTrialsInAWave * allowed), records / kMostRecordsOfAWave) / std::max(waves, 1.0), of_block);
  // A loop that waits for copies, or hands them on, cannot be cut between any two turns.
  const bool can_cut = std::ranges::all_of(
      kernel_->sites(), [](const Site& site) { return site.kind < Kind::TensorLoad && !is_bulk(site.kind); });
  if (excess > 1 && can_cut) {
    const WarpSurvey survey = whole_survey(*kernel_);
    kernel_ = with_loops_cut(kernel_, survey, std::bit_ceil(static_cast<std::uint64_t>(std::ceil(excess))));
    cut_ = survey.records_of_block / whole_survey(*kernel_).records_of_block;
  }
  share_of_blocks_ = std::min(allowed * cut_ / work, 1.0);
  // The same share of a version's blocks does the same work.
  share_of_blocks_ = static_cast<double>(blocks_to_run(*kernel_)) / static_cast<double>(kernel_->block_count());
}

// Whole waves, and no thin last one that would be scaled up with them.
std::uint64_t TrialBench::blocks_to_run(const Kernel& version) const {
  const std::uint64_t wave = blocks_at_once(occupancy_of(version.launch(), config_), config_);
  const std::uint64_t blocks = version.block_count();
  const auto wanted = static_cast<std::uint64_t>(share_of_blocks_ * static_cast<double>(blocks));
  const std::uint64_t whole = round_up(std::max<std::uint64_t>(wanted, 1), wave * version.launch().cluster.count());
  return 2 * whole > blocks ? blocks : whole;
}

Trial TrialBench::unchanged() {
  const KernelResult& result = recording_.result;
  if (is_recording_a_trial_ && note().empty())
    return {result.seconds, result.total, std::ranges::max(result.bank_sectors)};
  Trial trial = run(kernel_, 1);
  if (is_recording_a_trial_) correction_ = result.seconds / std::exchange(trial.seconds, result.seconds);
  return trial;
}

std::optional<Trial> TrialBench::run_if_it_fits(const KernelPtr& version, double share_done) const {
  try {
    occupancy_of(version->launch(), config_);
  } catch (const Error&) {
    return std::nullopt;
  }
  return run(version, share_done);
}

Trial TrialBench::run(const KernelPtr& version, double share_done) const {
  RewrittenKernel part(version);
  part.keep_first_blocks(blocks_to_run(*version));
  Simulator simulator(config_);
  simulator.on_progress(options_.progress);
  simulator.use_threads(options_.jobs);
  KernelResult result = simulator.run(part);
  // The SM with the most blocks sets the time.
  const auto growth = [&](std::uint64_t unit) {
    return cut_ / share_done * static_cast<double>(round_up(version->block_count(), unit)) /
           static_cast<double>(round_up(part.block_count(), unit));
  };
  const double factor = growth(1);
  const auto busiest_bank = static_cast<double>(std::ranges::max(result.bank_sectors));
  if (factor > 1) {
    const double launch = config_.gpu.launch_latency / (config_.gpu.clock_mhz * 1e6);
    result.seconds = launch + (result.seconds - launch) * growth(config_.sm.count);
    scale_counts(result, factor);
  }
  return {result.seconds * correction_, result.total, static_cast<std::uint64_t>(busiest_bank * factor)};
}

std::string TrialBench::note() const {
  std::vector<std::string> parts;
  if (const std::uint64_t blocks = blocks_to_run(*kernel_); blocks < kernel_->block_count())
    parts.push_back(
        fmt::format("the first {} of the kernel's {}", format_count(blocks), counted(kernel_->block_count(), "block")));
  if (cut_ > 1) parts.push_back(fmt::format("the first {:.2g}% of each long loop", 100 / cut_));
  return parts.empty() ? "" : fmt::format("Before and after are scaled up from {}.", join(parts, ", and from "));
}

}  // namespace warpline
