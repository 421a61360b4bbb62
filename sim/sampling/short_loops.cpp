#include "sim/sampling/short_loops.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/sampling/scaling.h"

namespace warpline {
namespace {

// With fewer records a warp, the time that the GPU takes to fill and to drain would be scaled up as the loop's.
constexpr double kFewestRecordsInHead = 64;
// What is left out must still be generated or unpacked, so a slighter cut would save little.
constexpr std::uint64_t kSlightestCut = 4;

double quotient(std::uint64_t all, std::uint64_t part) {
  return part == 0 ? 1 : static_cast<double>(all) / static_cast<double>(part);
}

// What the heads left dirty is written back once, however long loops that only read go on.
Counters take_write_backs_of_heads(KernelResult& bodies) {
  Counters once;
  if (sectors_written(bodies.total) > 0) return once;
  once.dram_write_sectors = std::exchange(bodies.total.dram_write_sectors, 0);
  return once;
}

}  // namespace

LoopCut plan_loop_cut(const WarpSurvey& survey, const Launch& launch, std::uint64_t blocks, std::uint64_t work) {
  // A loop with no known end may have none, and reading past it would look like a hang.
  if (!survey.complete) return {};
  const double by_work = survey.work_of_block * static_cast<double>(blocks) / static_cast<double>(work);
  const double by_length = survey.records_of_block / launch.warps_per_block() / kFewestRecordsInHead;
  // A power of two tends to cut between tiles, and between the lines of a row.
  const std::uint64_t heads = std::bit_floor(static_cast<std::uint64_t>(std::min(by_work, by_length)));
  LoopCut cut = {.one_in = heads / (1 + kHeadsInBody)};
  if (cut.one_in < kSlightestCut) return {};
  for (const std::uint64_t runs : survey.most_runs) {
    cut.head_runs.push_back((runs + heads / 2) / heads);
  }
  return std::ranges::max(cut.head_runs) > 0 ? cut : LoopCut{};
}

KernelResult run_with_short_loops(const Kernel& kernel, const LoopCut& cut, std::uint64_t launch_cycles,
                                  const PartRunner& run) {
  const auto heads = std::make_shared<LoopHeads>(kernel, cut.head_runs);
  KernelResult once = run(heads);
  std::vector<double> factors;
  std::uint64_t after_heads = 0;
  std::uint64_t in_bodies = 0;
  for (std::size_t site = 0; site < cut.head_runs.size(); ++site) {
    factors.push_back(quotient(heads->runs_after_head(site), heads->runs_in_body(site)));
    after_heads += heads->runs_after_head(site);
    in_bodies += heads->runs_in_body(site);
  }
  if (in_bodies == 0) return once;

  KernelResult result = run(std::make_shared<LoopBodies>(kernel, cut.head_runs));
  once.total += take_write_backs_of_heads(result);
  share_out_write_backs(result);
  scale_counts(result, quotient(after_heads, in_bodies), factors);
  scale_time(result, quotient(after_heads, in_bodies), launch_cycles);
  add_counts(result, once);
  result.cycles += once.cycles;
  result.notes = std::move(once.notes);
  return result;
}

}  // namespace warpline
