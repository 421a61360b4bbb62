#include "sim/sampling/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "sim/filter/warp_survey.h"
#include "sim/filter/wrapped_kernel.h"
#include "sim/model/occupancy.h"

namespace warpline {
namespace {

constexpr std::uint64_t kMostWindows = 4;
// Work is counted in sectors. L2 must be filled several times over before it behaves as in a long run.
constexpr std::uint64_t kLeastSampleWork = 4'000'000;
constexpr std::uint64_t kL2Fillings = 4;

// Runs of `length` blocks that start at `firsts`, as a launch of their own.
class WindowKernel : public WrappedKernel {
 public:
  WindowKernel(const Kernel& kernel, std::vector<std::uint64_t> firsts, std::uint64_t length)
      : WrappedKernel(kernel), firsts_(std::move(firsts)), length_(length), launch_(kernel.launch()) {
    launch_.grid = {static_cast<std::uint32_t>(firsts_.size() * length_)};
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
      inner_->start(kernel_.firsts_[block / kernel_.length_] + block % kernel_.length_);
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

std::uint64_t affordable_waves(const Kernel& kernel, const Config& config, std::uint64_t wave) {
  constexpr std::uint64_t kMostRecordsToSurvey = 100'000;
  const WarpSurvey survey = survey_warps(kernel, [](std::uint64_t records) { return records < kMostRecordsToSurvey; });
  const std::uint64_t work = std::max(kLeastSampleWork, kL2Fillings * config.l2.size / kSectorBytes);
  const double work_of_wave = std::max(survey.work_of_block, 1.0) * static_cast<double>(wave);
  return static_cast<std::uint64_t>(static_cast<double>(work) / work_of_wave);
}

// Each window lies in the middle of the stretch that it stands for.
std::vector<std::uint64_t> window_starts(const SamplePlan& plan, std::uint64_t blocks) {
  const std::uint64_t stretch = (blocks - plan.warm_up) / plan.windows;
  std::vector<std::uint64_t> firsts(plan.windows);
  for (std::uint64_t window = 0; window < plan.windows; ++window) {
    firsts[window] = plan.warm_up + window * stretch + (stretch - plan.window) / 2;
  }
  return firsts;
}

// The simulator charges the write-backs of the warm-up's stores to no row, as it does those of any earlier kernel.
template <typename Row>
void share_out_write_backs(std::vector<Row>& rows, const Counters& total) {
  const auto writes = [](const Counters& counters) { return counters.l2_write_sectors + counters.l2_atomic_sectors; };
  Counters charged;
  for (const Row& row : rows) charged += row.counters;
  if (writes(charged) == 0) return;
  for (Row& row : rows) {
    const double share = static_cast<double>(writes(row.counters)) / static_cast<double>(writes(charged));
    for (const auto field : {&Counters::dram_write_sectors, &Counters::dram_read_sectors, &Counters::dram_fill_sectors,
                             &Counters::dram_activations}) {
      row.counters.*field += std::llround(share * static_cast<double>(total.*field - charged.*field));
    }
  }
}

void scale_up(KernelResult& result, double factor, std::uint64_t launch_cycles) {
  const auto scale = [factor](std::uint64_t& count) {
    constexpr double kLargestCount = 1e19;
    count = static_cast<std::uint64_t>(std::min(std::round(static_cast<double>(count) * factor), kLargestCount));
  };
  const auto scale_all = [&](Counters& counters) {
    for (const CounterInfo& counter : kCounters) scale(counters.*counter.field);
  };
  scale_all(result.total);
  for (SiteResult& site : result.sites) scale_all(site.counters);
  for (ArrayResult& array : result.arrays) scale_all(array.counters);
  std::ranges::for_each(result.bank_sectors, scale);
  result.cycles -= std::min(result.cycles, launch_cycles);
  scale(result.cycles);
  if (result.limit == Limit::Launch && result.cycles >= launch_cycles) result.limit = busiest_limit(result.utilization);
}

template <typename Row, typename Key>
void merge_rows(std::vector<Row>& rows, const std::vector<Row>& others, Key key_of) {
  std::map<std::invoke_result_t<Key, const Row&>, std::size_t> places;
  for (std::size_t place = 0; place < rows.size(); ++place) places.try_emplace(key_of(rows[place]), place);
  for (const Row& other : others) {
    const auto [place, is_new] = places.try_emplace(key_of(other), rows.size());
    if (is_new) {
      rows.push_back(other);
    } else {
      rows[place->second].counters += other.counters;
    }
  }
  std::stable_sort(rows.begin(), rows.end(), [](const Row& left, const Row& right) {
    return wasted_bytes(left.counters) > wasted_bytes(right.counters);
  });
}

void add_counts(KernelResult& result, const KernelResult& part) {
  result.total += part.total;
  merge_rows(result.sites, part.sites, [](const SiteResult& site) { return site.index; });
  merge_rows(result.arrays, part.arrays, [](const ArrayResult& array) { return std::pair(array.name, array.space); });
  for (std::size_t bank = 0; bank < result.bank_sectors.size(); ++bank) {
    result.bank_sectors[bank] += part.bank_sectors[bank];
  }
}

// Sectors that found no line in L2, as a share of its size.
double share_of_l2_filled(const KernelResult& result) {
  const Counters& total = result.total;
  const std::uint64_t sectors = total.dram_read_sectors + total.l2_write_sectors - total.l2_write_hits;
  return result.l2_size == 0 ? 1 : static_cast<double>(sectors * kSectorBytes) / static_cast<double>(result.l2_size);
}

// Until L2 is full it writes nothing back, so an open-ended warm-up goes on in rounds while they help to fill it.
template <typename Run>
KernelResult run_warm_up(const Kernel& kernel, SamplePlan& plan, bool open_ended, std::uint64_t launch_cycles,
                         Run run) {
  constexpr double kLeastUsefulShare = 1.0 / 16;
  const std::uint64_t round = plan.warm_up;
  const auto run_from = [&](std::uint64_t first) {
    return run(std::make_shared<WindowKernel>(kernel, std::vector{first}, round));
  };
  KernelResult sum = run_from(0);
  for (double added = share_of_l2_filled(sum); open_ended && added >= kLeastUsefulShare; plan.warm_up += round) {
    if (share_of_l2_filled(sum) >= 1 || plan.blocks() + round > kernel.block_count()) break;
    const KernelResult next = run_from(plan.warm_up);
    added = share_of_l2_filled(next);
    add_counts(sum, next);
    sum.cycles += next.cycles - launch_cycles;
  }
  return sum;
}

std::string why_not_sampled(const SamplePlan& plan, std::uint64_t blocks) {
  if (blocks >= 2 * plan.wave) return "Not sampled: the kernel is small enough to simulate whole.";
  return fmt::format("Not sampled: the GPU runs {} blocks at once, and the kernel has too few ({}) to leave any out.",
                     format_count(plan.wave), format_count(blocks));
}

std::string sample_note(const SamplePlan& plan, const Kernel& kernel) {
  const std::uint64_t blocks = kernel.block_count();
  return fmt::format("Sampled: {} of {} blocks ({:.2g}%) were simulated, and the counts and time are scaled up.{}{}",
                     format_count(plan.blocks()), format_count(blocks),
                     std::min(99.0, 100.0 * static_cast<double>(plan.blocks()) / static_cast<double>(blocks)),
                     plan.warm_up > 0 ? "" : " That is one wave with no warm-up, so L2 may miss too often.",
                     blocks < kernel.launch().grid.count() ? " The input lacks the grid's other blocks." : "");
}

}  // namespace

SamplePlan plan_sample(const Kernel& kernel, const Config& config, std::optional<std::uint64_t> blocks) {
  const std::uint64_t wave = std::uint64_t{config.sm.count} * occupancy_of(kernel.launch(), config).blocks_per_sm;
  if (kernel.block_count() < 2 * wave) return {wave};
  const std::uint64_t waves =
      std::max<std::uint64_t>(blocks ? divide_rounding_up(*blocks, wave) : affordable_waves(kernel, config, wave), 1);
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
  options.run_kernel = [config, blocks, inner = options.run_kernel](Simulator& simulator, const KernelPtr& kernel) {
    const auto run = [&](const KernelPtr& part) { return inner ? inner(simulator, part) : simulator.run(*part); };
    SamplePlan plan = plan_sample(*kernel, config, blocks);
    const std::uint64_t all = kernel->block_count();
    if (plan.windows == 0) {
      KernelResult whole = run(kernel);
      whole.notes.push_back(why_not_sampled(plan, all));
      return whole;
    }

    const auto launch = static_cast<std::uint64_t>(config.gpu.launch_latency);
    std::optional<KernelResult> warm_up;
    if (plan.warm_up > 0) warm_up = run_warm_up(*kernel, plan, !blocks, launch, run);
    KernelResult result = run(std::make_shared<WindowKernel>(*kernel, window_starts(plan, all), plan.window));
    if (warm_up) {
      share_out_write_backs(result.sites, result.total);
      share_out_write_backs(result.arrays, result.total);
    }
    scale_up(result, static_cast<double>(all - plan.warm_up) / static_cast<double>(result.blocks), launch);
    if (warm_up) add_counts(result, *warm_up);
    result.cycles += warm_up ? warm_up->cycles : launch;
    result.seconds = static_cast<double>(result.cycles) / (config.gpu.clock_mhz * 1e6);
    result.launch = kernel->launch();
    result.blocks = plan.blocks();
    result.sampled = true;
    // The warm-up counts as an earlier kernel, but what it left dirty is this one's.
    result.dirty_sectors =
        std::min(result.all_dirty_sectors, result.total.l2_write_sectors + result.total.l2_atomic_sectors);
    if (share_of_l2_filled(result) > 1 && (!warm_up || share_of_l2_filled(*warm_up) < 1)) {
      result.notes.emplace_back(
          "The sample's warm-up did not fill L2, so DRAM writes may be far too low, and the time with them; "
          "a larger --sample-blocks would help.");
    }
    result.notes.insert(result.notes.begin(), sample_note(plan, *kernel));
    return result;
  };
}

}  // namespace warpline
