#include "sim/sampling/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/filter/warp_survey.h"
#include "sim/filter/wrapped_kernel.h"
#include "sim/model/gangs.h"
#include "sim/model/kernel_runner.h"
#include "sim/sampling/scaling.h"
#include "sim/stream/clusters.h"

namespace warpline {
namespace {

constexpr std::uint64_t kMostWindows = 4;
// Work is counted in sectors. L2 must be filled several times over before it behaves as in a long run.
constexpr std::uint64_t kLeastSampleWork = 4'000'000;
constexpr std::uint64_t kL2Fillings = 4;
constexpr std::uint64_t kMostRecordsToSurvey = 64'000'000;

// Runs of `length` blocks that start at `firsts`, as a launch of their own. Blocks count cluster by cluster.
class WindowKernel : public WrappedKernel {
 public:
  WindowKernel(const Kernel& kernel, std::vector<std::uint64_t> firsts, std::uint64_t length, bool fetches_code = false)
      : WrappedKernel(kernel), firsts_(std::move(firsts)), length_(length), launch_(kernel.launch()) {
    launch_.grid = {static_cast<std::uint32_t>(firsts_.size() * length_)};
    launch_.cluster = {static_cast<std::uint32_t>(launch_.cluster.count())};
    // Code is fetched once, so its time must not be scaled up.
    if (!fetches_code) launch_.code_size = 0;
  }

  const Launch& launch() const override { return launch_; }
  std::uint64_t block_count() const override { return launch_.grid.count(); }
  std::uint64_t block_id(std::uint64_t block) const override { return block; }
  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<Cursor>(*this); }

 private:
  class Cursor : public BlockCursor {
   public:
    explicit Cursor(const WindowKernel& kernel) : kernel_(kernel), inner_(kernel.inner().cursor()) {}

    void start(std::uint64_t block) override {
      const std::uint64_t n = kernel_.firsts_[block / kernel_.length_] + block % kernel_.length_;
      const std::uint32_t size = kernel_.launch_.cluster.x;
      inner_->start(size == 1 ? n : block_in_cluster(kernel_.inner().launch(), n / size, n % size));
    }
    bool next(std::uint32_t warp, Chunk& chunk) override { return inner_->next(warp, chunk); }

   private:
    const WindowKernel& kernel_;
    std::unique_ptr<BlockCursor> inner_;
  };

  std::vector<std::uint64_t> firsts_;
  std::uint64_t length_;
  Launch launch_;
};

std::uint64_t affordable_work(const Config& config) {
  return std::max(kLeastSampleWork, kL2Fillings * config.l2.size / kSectorBytes);
}

std::uint64_t affordable_waves(const WarpSurvey& survey, const Config& config, std::uint64_t wave) {
  const double work_of_wave = std::max(survey.work_of_block, 1.0) * static_cast<double>(wave);
  return static_cast<std::uint64_t>(static_cast<double>(affordable_work(config)) / work_of_wave);
}

// Each window lies in the middle of the stretch that it stands for.
std::vector<std::uint64_t> window_starts(const SamplePlan& plan, std::uint64_t blocks, std::uint64_t cluster) {
  const std::uint64_t stretch = (blocks - plan.warm_up) / plan.windows;
  std::vector<std::uint64_t> firsts(plan.windows);
  for (std::uint64_t window = 0; window < plan.windows; ++window) {
    firsts[window] = (plan.warm_up + window * stretch + (stretch - plan.window) / 2) / cluster * cluster;
  }
  return firsts;
}

bool may_lack_part_of_a_cluster(const Kernel& kernel) {
  return kernel.launch().cluster.count() > 1 && kernel.block_count() < kernel.launch().grid.count();
}

// Such a wait names a count of phases, which a shorter loop would never reach.
bool counts_phases(const Kernel& kernel) {
  return std::ranges::any_of(
      kernel.sites(), [](const Site& site) { return site.kind == Kind::ObjectWait || site.kind == Kind::ClusterWait; });
}

std::string why_not_sampled(const SamplePlan& plan, const Kernel& kernel) {
  const std::uint64_t blocks = kernel.block_count();
  if (may_lack_part_of_a_cluster(kernel)) return "Not sampled: the input holds only some of its clusters' blocks.";
  if (blocks >= 2 * plan.wave) return "Not sampled: the kernel is small enough to simulate whole.";
  return fmt::format("Not sampled: the GPU runs {} blocks at once, and the kernel has too few ({}) to leave any out.",
                     format_count(plan.wave), format_count(blocks));
}

std::string sample_note(const SamplePlan& plan, const Kernel& kernel) {
  const std::uint64_t blocks = kernel.block_count();
  std::string share = "every block was simulated";
  if (plan.windows > 0) {
    share = fmt::format("{} of {} blocks ({:.2g}%) were simulated", format_count(plan.blocks()), format_count(blocks),
                        std::min(99.0, 100.0 * static_cast<double>(plan.blocks()) / static_cast<double>(blocks)));
  }
  if (plan.loops.shortens()) share += fmt::format(" for about 1/{} of each long loop", plan.loops.one_in);
  return fmt::format(
      "Sampled: {}, and the counts and time are scaled up.{}{}", share,
      plan.warm_up > 0 || plan.windows == 0 ? "" : " That is one wave with no warm-up, so L2 may miss too often.",
      plan.windows > 0 && blocks < kernel.launch().grid.count() ? " The input lacks the grid's other blocks." : "");
}

// Lines that a part took in L2, as a share of its size. Unlike DRAM's reads, they count both partitions' copies.
double share_of_l2_taken(const KernelResult& result) {
  const Counters& total = result.total;
  const double copies = static_cast<double>(total.fabric_read_sectors * kSectorBytes);
  return share_of_l2_filled(result) + copies / static_cast<double>(std::max<Bytes>(result.l2_size, 1));
}

// Runs the parts of one kernel's sample, and puts their results together.
class SampleRun {
 public:
  SampleRun(Simulator& simulator, const Config& config, SamplePlan& plan, PartRunner run)
      : simulator_(simulator),
        plan_(plan),
        launch_cycles_(static_cast<std::uint64_t>(config.gpu.launch_latency)),
        run_(std::move(run)) {}

  KernelResult all_blocks(const KernelPtr& kernel) const { return run_part(kernel); }

  KernelResult some_blocks(const Kernel& kernel, bool open_ended) {
    const std::uint64_t all = kernel.block_count();
    std::optional<KernelResult> warm_up;
    if (plan_.warm_up > 0) warm_up = run_warm_up(kernel, open_ended && !plan_.loops.shortens());
    // The loops' first runs are still in L2 only because their later ones were left out.
    const bool overflowed = warm_up && plan_.loops.shortens() && share_of_l2_taken(*warm_up) > 1;
    if (overflowed) simulator_.empty_l2();
    KernelResult result = run_part(std::make_shared<WindowKernel>(
        kernel, window_starts(plan_, all, kernel.launch().cluster.count()), plan_.window));
    if (overflowed)
      result.total.dram_write_sectors += std::min(warm_up->all_dirty_sectors, sectors_written(warm_up->total));
    if (warm_up) share_out_write_backs(result);
    const double factor = static_cast<double>(all - plan_.warm_up) / static_cast<double>(result.blocks);
    scale_counts(result, factor);
    scale_time(result, factor, launch_cycles_);
    if (warm_up) add_counts(result, *warm_up);
    result.cycles += warm_up ? warm_up->cycles : launch_cycles_;
    result.launch = kernel.launch();
    result.blocks = plan_.blocks();
    if (share_of_l2_filled(result) > 1 && !overflowed && (!warm_up || share_of_l2_filled(*warm_up) < 1)) {
      result.notes.emplace_back(
          "The sample's warm-up did not fill L2, so DRAM writes may be far too low, and the time with them; "
          "a larger --sample-blocks would help.");
    }
    return result;
  }

 private:
  // Until L2 is full it writes nothing back, so an open-ended warm-up goes on in rounds while they help to fill it.
  KernelResult run_warm_up(const Kernel& kernel, bool open_ended) {
    constexpr double kLeastUsefulShare = 1.0 / 16;
    const std::uint64_t round = plan_.warm_up;
    const auto run_from = [&](std::uint64_t first) {
      return run_part(std::make_shared<WindowKernel>(kernel, std::vector{first}, round, first == 0));
    };
    KernelResult sum = run_from(0);
    for (double added = share_of_l2_filled(sum); open_ended && added >= kLeastUsefulShare; plan_.warm_up += round) {
      if (share_of_l2_filled(sum) >= 1 || plan_.blocks() + round > kernel.block_count()) break;
      const KernelResult next = run_from(plan_.warm_up);
      added = share_of_l2_filled(next);
      add_counts(sum, next);
      sum.cycles += next.cycles - launch_cycles_;
    }
    return sum;
  }

  KernelResult run_part(const KernelPtr& part) const {
    return plan_.loops.shortens() ? run_with_short_loops(*part, plan_.loops, launch_cycles_, run_) : run_(part);
  }

  Simulator& simulator_;
  SamplePlan& plan_;
  std::uint64_t launch_cycles_;
  PartRunner run_;
};

}  // namespace

SamplePlan plan_sample(const Kernel& kernel, const Config& config, std::optional<std::uint64_t> blocks) {
  const std::uint64_t wave = resident_blocks(kernel.launch(), config);
  if (may_lack_part_of_a_cluster(kernel)) return {wave};
  const bool has_few_blocks = kernel.block_count() < 2 * wave;
  WarpSurvey survey;
  if (!blocks) {
    survey = survey_warps(kernel, [](std::uint64_t records) { return records < kMostRecordsToSurvey; });
    LoopCut loops = counts_phases(kernel)
                        ? LoopCut{}
                        : plan_loop_cut(survey, kernel.launch(), has_few_blocks ? kernel.block_count() : wave,
                                        affordable_work(config) / 2);
    // Within a part, a wave would find in L2 what the one before had read, so each part is one wave.
    if (loops.shortens() && !has_few_blocks) return {wave, wave, 1, wave, std::move(loops)};
    if (loops.shortens()) return {.wave = wave, .loops = std::move(loops)};
  }
  if (has_few_blocks) return {wave};
  const std::uint64_t waves =
      std::max<std::uint64_t>(blocks ? divide_rounding_up(*blocks, wave) : affordable_waves(survey, config, wave), 1);
  // Unasked, no accuracy is given up to save less than half of the time.
  if (waves >= divide_rounding_up(kernel.block_count(), wave) || (!blocks && 2 * waves > kernel.block_count() / wave)) {
    return {wave};
  }
  const std::uint64_t scaled = waves - (waves + 1) / 3;
  const std::uint64_t windows = std::min(scaled, kMostWindows);
  const std::uint64_t window = scaled / windows;
  return {wave, (waves - windows * window) * wave, windows, window * wave};
}

void sample_kernels(RunOptions& options, const Config& config, std::optional<std::uint64_t> blocks) {
  options.run_kernel = [config, blocks, inner = kernel_runner_of(options)](Simulator& simulator,
                                                                           const KernelPtr& kernel) {
    const auto run = [&](const KernelPtr& part) { return inner(simulator, part); };
    SamplePlan plan = plan_sample(*kernel, config, blocks);
    if (!plan.samples()) {
      KernelResult whole = run(kernel);
      whole.notes.push_back(why_not_sampled(plan, *kernel));
      return whole;
    }

    SampleRun sample(simulator, config, plan, run);
    KernelResult result = plan.windows > 0 ? sample.some_blocks(*kernel, !blocks) : sample.all_blocks(kernel);
    result.seconds = static_cast<double>(result.cycles) / (config.gpu.clock_mhz * 1e6);
    result.sampled = true;
    // The earlier parts count as earlier kernels, but what they left dirty is this one's.
    result.dirty_sectors = std::min(result.all_dirty_sectors, sectors_written(result.total));
    result.notes.insert(result.notes.begin(), sample_note(plan, *kernel));
    return result;
  };
}

}  // namespace warpline
