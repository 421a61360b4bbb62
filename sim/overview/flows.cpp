#include "sim/overview/flows.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/overview/fusion.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

constexpr std::size_t kMostArraysOfAFlow = 3;
// Of the lighter launch's traffic at L2. Below it, fusing gains no more than it would for any two launches.
constexpr double kLeastShareToFuse = 0.1;
constexpr double kNoticeableShare = 0.01;  // of the run's time

struct GrowingFlow {
  Flow flow;
  std::size_t last_reader = 0;
  std::size_t last_writer = 0;
  std::size_t last_fused = 0;  // the reader of the latest pair that the bound counts
  // Of the pairs that look as if they could be fused:
  double likely_seconds = 0;
  Bytes likely_bytes = 0;
};

// A reader whose blocks each read much of what passes would have to make it again in each. Two kernels on the tensor
// cores are each tiled for their own product.
bool looks_fusable(const KernelResult& writer, const KernelResult& reader) {
  constexpr Bytes kMostReadings = 2;
  if (writer.tensor_core_utilization > 0 && reader.tensor_core_utilization > 0) return false;
  const Bytes lighter = std::min(writer.total.l2_sectors(), reader.total.l2_sectors()) * kSectorBytes;
  if (static_cast<double>(passed_between(writer, reader).bytes()) < kLeastShareToFuse * static_cast<double>(lighter))
    return false;
  Bytes read = 0;
  Bytes distinct = 0;
  const std::vector<ArrayResult> arrays = with_rows(reader).arrays;
  for (const ArrayResult& array : arrays) {
    const auto is_passed = [&](const Inflow& inflow) {
      return inflow.producer == writer.serial && inflow.array == array.name;
    };
    if (std::ranges::none_of(reader.inflows, is_passed)) continue;
    read += std::max(array.counters.l2_read_sectors, array.counters.bulk_load_sectors) * kSectorBytes;
    // An old trace may have several tensors in one array, and what no launch wrote is among the misses.
    Bytes unwritten = array.counters.dram_read_sectors * kSectorBytes;
    for (const Inflow& inflow : reader.inflows) {
      if (inflow.array != array.name) continue;
      distinct += inflow.found_in_l2 + inflow.read_back;
      unwritten -= std::min(unwritten, inflow.read_back);
    }
    distinct += unwritten;
  }
  return read <= kMostReadings * distinct;
}

std::string party_of(std::size_t launch, const RunResult& result, const Overview& overview) {
  const std::string called = operator_of(result.kernels[launch].launch);
  return called.empty() ? overview.kernels[overview.kernel_of[launch]].short_name : called;
}

void add_handover(GrowingFlow& growing, std::size_t writer, std::size_t reader, const RunResult& result) {
  const KernelResult& first = result.kernels[writer];
  const KernelResult& second = result.kernels[reader];
  Flow& flow = growing.flow;
  ++flow.handovers;
  growing.last_writer = writer;
  growing.last_reader = reader;
  // Where a kernel feeds itself, each launch can be in only one pair.
  if (writer + 1 != reader || (flow.fusion && growing.last_fused == writer)) return;
  const FusionBound more = fusion_bound(first, second, result.config).value_or(FusionBound{});
  const FusionBound sum = flow.fusion.value_or(FusionBound{});
  flow.fusion = {sum.seconds + more.seconds, sum.dram_bytes + more.dram_bytes};
  growing.last_fused = reader;
  if (!looks_fusable(first, second)) return;
  growing.likely_seconds += more.seconds;
  growing.likely_bytes += passed_between(first, second).bytes();
}

Change fusion_of(const GrowingFlow& growing) {
  const Flow& flow = growing.flow;
  return {.kind = "fuse",
          .title = flow.from == flow.to ? fmt::format("Fuse consecutive launches of {}", flow.from)
                                        : fmt::format("Fuse {} with {}", flow.from, flow.to),
          .how = fmt::format("The second reads {} that the first has just written. One kernel could keep that in "
                             "registers or shared memory, if each block needs only what it can make itself.",
                             format_bytes(growing.likely_bytes)),
          .seconds = growing.likely_seconds,
          .is_bound = true};
}

void add_flow_notes(const RunResult& result, Overview& overview) {
  if (result.conditions.cold && !overview.flows.empty())
    overview.notes.emplace_back("L2 is emptied before each launch here, so all that passes is read back from DRAM.");
  const auto last = result.kernels.end() - 1;
  if (std::any_of(result.kernels.begin(), last, [](const KernelResult& one) { return one.wrote_too_much_to_follow; }))
    overview.notes.emplace_back("The program writes more memory than can be followed, so some flows are missing.");
}

}  // namespace

bool knows_flows(const RunResult& result) { return std::ranges::none_of(result.kernels, &KernelResult::sampled); }

std::optional<std::size_t> producer_of(const Inflow& inflow, const RunResult& result) {
  const auto found = std::ranges::lower_bound(result.kernels, inflow.producer, {}, &KernelResult::serial);
  if (found == result.kernels.end() || found->serial != inflow.producer) return std::nullopt;
  return found - result.kernels.begin();
}

void add_flows(const RunResult& result, Overview& overview) {
  if (result.kernels.size() < 2) return;
  if (!knows_flows(result)) {
    overview.notes.emplace_back(
        "These totals hold estimates from samples. What passes between kernels needs every block, so it is not shown.");
    return;
  }
  std::map<std::pair<std::string, std::string>, GrowingFlow> flows;
  for (std::size_t reader = 0; reader < result.kernels.size(); ++reader) {
    for (const Inflow& inflow : result.kernels[reader].inflows) {
      overview.found_in_l2 += inflow.found_in_l2;
      overview.read_back += inflow.read_back;
      const std::optional<std::size_t> writer = producer_of(inflow, result);
      if (!writer) continue;
      const Flow parties = {party_of(*writer, result, overview), party_of(reader, result, overview)};
      GrowingFlow& growing = flows.try_emplace({parties.from, parties.to}, GrowingFlow{parties}).first->second;
      if (growing.last_reader != reader || growing.last_writer != *writer)
        add_handover(growing, *writer, reader, result);
      Flow& flow = growing.flow;
      flow.found_in_l2 += inflow.found_in_l2;
      flow.read_back += inflow.read_back;
      if (flow.arrays.size() < kMostArraysOfAFlow && std::ranges::count(flow.arrays, inflow.array) == 0)
        flow.arrays.push_back(inflow.array);
    }
  }
  double passed_over = 0;  // the most of any flow's bound that its change lacks
  for (auto& entry : flows) {
    GrowingFlow& growing = entry.second;
    passed_over = std::max(passed_over, growing.flow.fusion.value_or(FusionBound{}).seconds - growing.likely_seconds);
    overview.add(fusion_of(growing));
    overview.flows.push_back(std::move(growing.flow));
  }
  if (overview.has_many_launches() && overview.share_of_time(passed_over) >= kNoticeableShare)
    overview.notes.emplace_back(
        "A fusion bound is among the changes only where the two kernels look as if they could be fused.");
  // What is read back has been moved at DRAM too.
  std::ranges::stable_sort(overview.flows, std::greater(),
                           [](const Flow& flow) { return flow.bytes() + flow.read_back; });
  add_flow_notes(result, overview);
}

}  // namespace warpline
