// Where each block ends by reducing what it has read, lets fewer blocks read more, and reduce once.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

bool takes_in_data(const Site& site) {
  return (site.kind == Kind::Load && site.space == Space::Global) ||
         (is_atomic(site.kind) && site.space == Space::Shared);
}

// The steps that take in the block's data: from the barrier before its first load, to the last before the next barrier.
std::pair<std::size_t, std::size_t> intake_of(const WarpTrace& warp) {
  std::size_t first = 0;
  std::size_t end = 0;
  for (std::size_t step = 0; step < warp.size(); ++step) {
    const Site& site = warp.site(step);
    if (site.kind == Kind::Barrier && end > 0) break;
    if (site.kind == Kind::Barrier) first = step + 1;
    if (takes_in_data(site)) end = step + 1;
  }
  return end > 0 ? std::pair(first, end) : std::pair<std::size_t, std::size_t>(0, 0);
}

// What the block writes to global memory after its intake. Empty if it does anything else there, or writes earlier.
struct Ending {
  std::set<Address> addresses;
  const Statement* write = nullptr;
  bool is_atomic = true;
};

Ending ending_of(const Subject& subject, std::uint64_t block) {
  Ending ending;
  const std::shared_ptr<const BlockTrace> trace = subject.blocks.read(block);
  for (const WarpTrace& warp : *trace) {
    const auto [first, end] = intake_of(warp);
    for (std::size_t step = 0; step < warp.size(); ++step) {
      const Statement* statement = subject.outline.statement_at(warp[step].site);
      if (statement == nullptr || !statement->is_global() || warp[step].mask == 0) continue;
      if (statement->writes() != (step >= end) || statement->site().kind == Kind::Atomic) return {};
      if (!statement->writes()) continue;
      ending.write = statement;
      ending.is_atomic &= statement->site().kind == Kind::Reduction;
      for_each_lane(warp[step].mask, [&](unsigned lane) { ending.addresses.insert(warp.address(step, lane)); });
    }
  }
  return ending;
}

void write_folded(const Subject& subject, std::uint64_t blocks, std::uint64_t block, std::span<WarpWriter> warps) {
  for (std::uint64_t old = block; old < subject.blocks_to_fold(blocks); old += blocks) {
    const std::shared_ptr<const BlockTrace> trace = subject.blocks.read(old);
    for (std::size_t index = 0; index < warps.size(); ++index) {
      const WarpTrace& warp = (*trace)[index];
      const auto [first, end] = intake_of(warp);
      Copier copier(warp, warps[index]);
      if (old == block) copier.copy(0, first);
      copier.copy(first, end);
      warps[index].await_all();
      warps[index].compute(Work::turn_of_loop());
      if (old + blocks >= subject.blocks_to_fold(blocks)) copier.copy(end, warp.size());
    }
  }
}

void propose_folding(const Subject& subject, std::uint64_t blocks, Proposals& proposals) {
  const Launch& launch = subject.launch();
  if (launch.grid.count() < 2 * blocks || launch.grid.count() != launch.grid.x) return;
  const Ending ending = ending_of(subject, subject.sample_number);
  if (ending.write == nullptr) return;
  const std::set<Address> others =
      ending_of(subject, (subject.sample_number + launch.grid.x / 2) % launch.grid.x).addresses;
  const bool is_common =
      !others.empty() && *others.begin() <= *ending.addresses.rbegin() && *ending.addresses.begin() <= *others.rbegin();
  const bool is_reduced = subject.has(Kind::Barrier) || ending.addresses.size() == 1;
  const bool joins_others = ending.is_atomic && is_reduced && is_common;
  // A block that has a loop of its own and one result has more likely been given a row.
  const bool is_partial_sum =
      ending.addresses.size() == 1 && subject.has(Kind::Barrier) && subject.outline.global_loops().empty();
  if (!joins_others && !is_partial_sum) return;

  std::vector<const Statement*> loads;
  for (const Statement& statement : subject.outline.statements()) {
    if (statement.is(Kind::Load, Space::Global)) loads.push_back(&statement);
  }
  if (loads.empty()) return;
  const std::string output = array_label(*ending.write->instruction);
  proposals.push_back(
      {.kind = "remap",
       .title = fmt::format("Give each thread {} times as many elements, in {}",
                            divide_rounding_up(launch.grid.x, blocks), counted(blocks, "block")),
       .how = fmt::format("Each of the {} reads little of {}, and then pays to reduce it and to write {} at {}. Launch "
                          "<<<{}, {}>>>. Put the load at {} in a grid-stride loop{}, and reduce once "
                          "after it.",
                          counted(launch.grid.x, "block"), arrays_of(loads), output, place_of(ending.write->site()),
                          blocks, dimensions_in_code(launch.block), place_of(loads.front()->site()),
                          ending.addresses.size() == 1
                              ? " that joins its elements in a register with the reduction's own operation"
                              : ""),
       .sketch = grid_stride_sketch(),
       .needs =
           joins_others
               ? "The code before the reduction may use blockIdx only in the thread's place in the grid, for which it "
                 "now has i."
               : fmt::format("The blocks' results must be parts of one sum. {} then holds {} of them, and the code "
                             "that adds them up must know that.",
                             output, format_count(blocks)),
       .sites = subject.all_sites(),
       .changes_data = !joins_others,
       .rivalry = "fewer blocks",
       .share_done = subject.share_folded(blocks),
       .rebuild = [&subject, blocks] {
         Blueprint blueprint(subject.kernel);
         blueprint.launch.grid.x = blocks;
         return rebuilt_kernel(blueprint, [&subject, blocks](std::uint64_t block, std::span<WarpWriter> warps) {
           write_folded(subject, blocks, block, warps);
         });
       }});
}

}  // namespace

void propose_fewer_blocks(const Subject& subject, Proposals& proposals) {
  const std::uint64_t wave = subject.wave(subject.launch());
  propose_folding(subject, wave, proposals);
  // Where the atomics at the end queue up, even a full GPU has too many blocks.
  if (subject.result.limit == Limit::L2Bank && wave >= 4 * subject.config.sm.count)
    propose_folding(subject, wave / 4, proposals);
}

}  // namespace warpline
