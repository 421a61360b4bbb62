// Lets one thread of a tiled kernel do the work of several, so that it loads once what they share and has more in
// flight.
#include <fmt/core.h>

#include <algorithm>

#include "sim/explain/fixes/proposal.h"
#include "sim/explain/rewriting/lockstep.h"

namespace warpline {
namespace {

constexpr std::uint32_t kOutputs = 4;
constexpr std::uint32_t kAddedRegisters = 8;

bool is_same_request(const Strand& left, const Strand& right) {
  return left.trace()[left.step].mask == right.trace()[right.step].mask &&
         left.trace().addresses(left.step) == right.trace().addresses(right.step);
}

// The indices are worked out once, and the accesses of the other outputs lie at fixed distances.
LoadCount write_for_all(std::span<Strand* const> together, WarpWriter& writer) {
  Strand& leader = *together.front();
  const Site& site = leader.trace().site(leader.step);
  leader.copier.lead_to(leader.step);
  for (const Strand* strand : together.subspan(1)) writer.compute(strand->trace().work(strand->step).on_data());
  LoadCount loads = writer.repeat(leader.trace(), leader.step);
  for (const Strand* strand : together.subspan(1)) {
    if (!has_lanes(site.kind) || (site.kind == Kind::Load && is_same_request(leader, *strand))) continue;
    if (site.space == Space::Global) writer.compute(Work::indices(2));
    loads.raise_to(writer.repeat(strand->trace(), strand->step));
  }
  return loads;
}

}  // namespace

void propose_more_outputs(const Subject& subject, Proposals& proposals) {
  const Dim3& old = subject.launch().block;
  const Dim3 block = {old.x, old.y / kOutputs};
  const std::vector<Statement>& statements = subject.outline.statements();
  const auto stored =
      std::ranges::find_if(statements, [](const Statement& one) { return one.is(Kind::Store, Space::Global); });
  if (!subject.has(Kind::Barrier) || subject.shuffles() || block.count() * kOutputs != old.count() ||
      block.count() % subject.warp_size() != 0 || block.count() < 2 * subject.warp_size() ||
      stored == statements.end() || stored->runs != 1) {
    return;
  }
  proposals.push_back(
      {.kind = "remap",
       .title = fmt::format("Give each thread {} elements of {}", kOutputs, array_label(*stored->instruction)),
       .how = fmt::format(
           "Each thread makes one element, at {}. With {}, it works out its indices and loads what they share only "
           "once, and has more loads in flight. Keep the grid and the tiles, and launch blocks of {}. Put each "
           "statement that depends on threadIdx.y in a loop of its own, inside any other loop, as below. Keep an "
           "array of {} for each sum, and write {} for blockDim.y.",
           place_of(stored->site()), kOutputs, dimensions_in_code(block), kOutputs, old.y),
       .sketch = {fmt::format("for (int i = 0; i < {}; ++i) {{", kOutputs),
                  fmt::format("  int y = threadIdx.y + {} * i;  // in place of threadIdx.y", block.y), "  ...", "}"},
       .sites = subject.all_sites(),
       .worth = kWorthForMuchWork,
       .rebuild = [&subject, block] {
         Blueprint blueprint(subject.kernel);
         blueprint.launch.block = block;
         blueprint.launch.registers += kAddedRegisters;
         return rebuilt_kernel(blueprint, [&subject](std::uint64_t number, std::span<WarpWriter> warps) {
           const std::shared_ptr<const BlockTrace> trace = subject.blocks.read(number);
           for (std::size_t warp = 0; warp < warps.size(); ++warp) {
             std::vector<Strand> strands;
             for (std::size_t part = warp; part < trace->size(); part += warps.size())
               strands.push_back({{(*trace)[part], warps[warp]}, first_lanes(kMaxLanes)});
             in_lockstep(strands,
                         [&](std::span<Strand* const> together) { return write_for_all(together, warps[warp]); });
           }
         });
       }});
}

}  // namespace warpline
