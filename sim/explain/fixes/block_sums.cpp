// Fixes for how a block sums its threads' values: with an atomic each, or with a tree in shared memory.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/explain/fixes/operation.h"
#include "sim/explain/fixes/proposal.h"
#include "sim/explain/fixes/trees.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

// The instructions that a sum in shared memory adds to a kernel.
struct SumSites {
  SumSites(Blueprint& blueprint, const Statement& beside)
      : load(blueprint.add_access(beside.number(), Kind::Load, Space::Shared, beside.width())),
        store(blueprint.add_access(beside.number(), Kind::Store, Space::Shared, beside.width())),
        barrier(blueprint.add_barrier(beside.number())),
        width(static_cast<std::int64_t>(beside.width())) {}

  std::uint32_t load, store, barrier;
  std::int64_t width;
};

std::vector<std::string> shuffle_sketch(const Subject& subject, const Operation& operation) {
  const unsigned lanes = subject.warp_size();
  const unsigned warps = subject.launch().warps_per_block();
  const std::string shuffles = fmt::format("for (int d = {}; d > 0; d /= 2)", lanes / 2);
  const std::string update = "  " + operation.update("sum", "__shfl_xor_sync(~0u, sum, d)") + ";";
  return {shuffles,
          update,
          fmt::format("if (t % {0} == 0) of_warps[t / {0}] = sum;  // in shared memory", lanes),
          "__syncthreads();",
          fmt::format("if (t < {}) {{", lanes),
          fmt::format("  sum = t < {} ? of_warps[t] : {};", warps, operation.neutral()),
          "  " + shuffles,
          "  " + update,
          "}  // thread 0 has the sum of the block"};
}

// Each warp's sum goes to shared memory, and the first warp sums those.
void write_shuffled_sum(const Subject& subject, const SumSites& sites, Address start, unsigned values, std::size_t warp,
                        WarpWriter& writer) {
  const unsigned warps = subject.launch().warps_per_block();
  writer.await_all();
  writer.compute(Work::sum_over(subject.warp_size()) * values + Work::indices(3));
  for (unsigned value = 0; value < values; ++value) writer.access(sites.store, 1, start + warp * sites.width, 0);
  writer.barrier(sites.barrier);
  writer.compute(Work::indices(2));
  if (warp > 0) return;
  for (unsigned value = 0; value < values; ++value) writer.access(sites.load, first_lanes(warps), start, sites.width);
  writer.await_all();
  writer.compute(Work::sum_over(subject.warp_size()) * values);
}

void write_halving_level(const Subject& subject, const SumSites& sites, const Tree& tree, std::size_t level,
                         std::size_t warp, WarpWriter& writer) {
  const std::uint64_t threads = tree.threads >> level;
  const std::uint64_t first = warp * subject.warp_size();
  // The loop has constant bounds, so nvcc unrolls it into a comparison for each level.
  writer.compute(Work::indices(1));
  for (unsigned value = 0; value < tree.values; ++value) {
    if (first >= threads) {
      writer.compute(Work::predicated_off(2, 1) + Work::on(Pipe::Float, 1));
      continue;
    }
    const LaneMask lanes = first_lanes(std::min<std::uint64_t>(threads - first, subject.warp_size()));
    const Address own = tree.start + first * sites.width;
    writer.access(sites.load, lanes, own, sites.width);
    writer.await(writer.access(sites.load, lanes, own + threads * sites.width, sites.width));
    writer.compute(Work::on(Pipe::Float, 1));
    writer.access(sites.store, lanes, own, sites.width);
  }
  writer.barrier(sites.barrier);
}

void write_with_new_trees(const Subject& subject, const std::vector<Tree>& trees, const SumSites& sites, bool shuffles,
                          std::size_t warp, const WarpTrace& trace, WarpWriter& writer) {
  Copier copier(trace, writer);
  std::size_t phase = 0;
  for (std::size_t step = 0; step < trace.size(); ++step) {
    const Site& site = trace.site(step);
    const auto tree = std::ranges::find_if(trees, [&](const Tree& one) { return one.holds(phase); });
    const bool precedes_tree = shuffles && std::ranges::count(trees, phase + 1, &Tree::first_phase) > 0;
    const auto keeps_result_in_register = [&](const Tree& one) {
      return phase == one.first_phase + one.levels && !one.is_read_by_all;
    };
    const bool reads_result = shuffles && site.kind == Kind::Load && site.space == Space::Shared &&
                              std::ranges::any_of(trees, keeps_result_in_register);
    if (tree != trees.end() || reads_result) {
      copier.replace(step, {});
    } else if (precedes_tree &&
               (site.kind == Kind::Barrier || (site.kind == Kind::Store && site.space == Space::Shared))) {
      copier.lead_to(step);
    } else {
      copier.copy(step);
    }
    if (site.kind != Kind::Barrier) continue;
    if (tree != trees.end() && !shuffles)
      write_halving_level(subject, sites, *tree, phase - tree->first_phase, warp, writer);
    if (tree != trees.end() && shuffles && phase == tree->first_phase) {
      write_shuffled_sum(subject, sites, tree->start, tree->values, warp, writer);
      if (tree->is_read_by_all && warp == 0) writer.access(sites.store, 1, tree->start, 0);
      if (tree->is_read_by_all) writer.barrier(sites.barrier);
    }
    ++phase;
  }
}

void propose_for_trees(const Subject& subject, const std::vector<Tree>& trees, Proposals& proposals) {
  const Tree& tree = trees.front();
  const auto array = std::ranges::find_if(subject.arrays, [&](const Suspect& suspect) {
    return std::ranges::count(suspect.instructions, tree.load->instruction) > 0;
  });
  const Operation operation = operation_at(subject.source, tree.load->site());
  const bool shuffles = !tree.is_spread && !tree.has_conflicts;
  const std::string place = place_of(tree.load->site());
  // One line may reduce several arrays, and machine code does not say which instruction has which.
  std::vector<std::string> names = subject.source.arrays_at(tree.load->site());
  if (!array->array.name.empty() && (names.size() < 2 || tree.values == 1)) names.clear();
  const std::string name = names.empty() ? array->name_in_code() : shorten(names.front(), 24);
  for (std::string& each : names) each = shorten(each, 40) + "[]";
  const std::string label = names.empty() ? array->name() : listed(names);
  Proposal proposal = {.needs =
                           "The order of the operands must not matter, as in a sum or a maximum, and only the final "
                           "result may be used afterwards. A sum of floats is rounded in another order.",
                       .array = array->array.name,
                       .sites = array->sites(),
                       .worth = kWorthForWaste,
                       .replaces = {"pad"}};
  if (shuffles) {
    proposal.kind = "combine";
    proposal.title = fmt::format("Replace the tree over {} by shuffles", label);
    proposal.how = fmt::format(
        "The tree at {} has {} levels, each with a barrier and a trip through shared memory. The "
        "lanes of a warp can sum in their registers. Below, t is the thread's number in its block.",
        place, tree.levels);
    proposal.sketch = shuffle_sketch(subject, operation);
    if (tree.is_read_by_all)
      proposal.sketch.push_back(fmt::format("if (t == 0) {}[0] = sum;  __syncthreads();  // for the others", name));
  } else {
    proposal.kind = "remap";
    proposal.title = fmt::format("Let the first threads fold the second half of {} into the first", label);
    proposal.how = fmt::format(
        "In the tree at {}, {}. Halve the array in each level, as below, so that the threads that "
        "work are neighbours and so are their elements. t is the thread's number in its block.",
        place,
        tree.is_spread ? "the threads that work are spread over all the warps, so no warp can rest"
                       : "the elements of neighbouring lanes lie ever further apart, and fall in the same banks");
    proposal.sketch = {fmt::format("for (int half = {}; half > 0; half /= 2) {{", tree.threads),
                       fmt::format("  if (t < half) {};", operation.update(name + "[t]", name + "[t + half]")),
                       "  __syncthreads();", "}"};
  }
  proposal.how += operation.legend();
  if (names.empty() && array->array.name.empty() && (!shuffles || tree.is_read_by_all))
    proposal.how += " The sketch calls the shared array `array`, as its name is not known.";
  if (tree.values > 1) {
    proposal.how += names.size() > 1 ? fmt::format(" Do the same for {}.", listed(std::span(names).subspan(1)))
                                     : " Do the same for each other value that the tree carries along.";
    if (!operation.is_sum)
      proposal.needs += " If it carries the place of a maximum, a tie may now go to another place.";
  }
  proposal.rebuild = [&subject, trees, shuffles] {
    Blueprint blueprint(subject.kernel);
    const SumSites sites(blueprint, *trees.front().load);
    return rebuilt_by_warp(
        subject, blueprint,
        [&subject, trees, shuffles, sites](std::size_t warp, const WarpTrace& old, WarpWriter& writer) {
          write_with_new_trees(subject, trees, sites, shuffles, warp, old, writer);
        });
  };
  proposals.push_back(std::move(proposal));
}

void propose_for_atomic(const Subject& subject, const Statement& atomic, Proposals& proposals) {
  const ArrayResult& array = atomic.instruction->array;
  const auto rebuild = [&subject, &atomic] {
    Blueprint blueprint(subject.kernel);
    const SumSites sites(blueprint, atomic);
    const Address start = blueprint.add_shared_memory(subject.warp_size() * atomic.width());
    const Address total = atomic.instruction->request().first_address();
    return rebuilt_kernel(blueprint, [=, &subject, &atomic](std::uint64_t block, std::span<WarpWriter> warps) {
      const std::shared_ptr<const BlockTrace> old = subject.blocks.read(block);
      for (std::size_t warp = 0; warp < warps.size(); ++warp) {
        const WarpTrace& trace = (*old)[warp];
        Copier copier(trace, warps[warp]);
        for (std::size_t step = 0; step < trace.size() && trace.site(step).kind != Kind::Exit; ++step) {
          if (subject.outline.statement_at(trace[step].site) != &atomic) {
            copier.copy(step);
          } else {
            warps[warp].compute(trace.work(step).without_shuffles());
          }
        }
        write_shuffled_sum(subject, sites, start, 1, warp, warps[warp]);
      }
      warps.front().access(atomic.number(), 1, total, 0);
    });
  };
  const Operation operation = operation_at(subject.source, atomic.site());
  if (operation.atomic.empty()) return;
  std::vector<std::string> sketch = shuffle_sketch(subject, operation);
  sketch.push_back(fmt::format("if (t == 0) {}(&{}[...], sum);", operation.atomic, array_in_code(*atomic.instruction)));
  proposals.push_back(
      {.kind = "combine",
       .title = operation.is_sum
                    ? fmt::format("Sum a block's values before the atomic on {}", array_label(*atomic.instruction))
                    : fmt::format("Join a block's values before the {} on {}", operation.atomic,
                                  array_label(*atomic.instruction)),
       .how =
           fmt::format("At {}, every {} updates the same address, and L2 makes them take turns. Let each thread keep "
                       "its value in a variable, sum those as below, and make one atomic for each block. t is the "
                       "thread's number in its block.",
                       place_of(atomic.site()), atomic.lanes > 1 ? "thread" : "warp") +
           operation.legend(),
       .sketch = sketch,
       .needs = fmt::format("Every thread must reach the shuffles, with {} if it has no value.", operation.neutral()),
       .array = array.name,
       .sites = atomic.sites,
       .replaces = {"combine", "group"},
       .rebuild = rebuild});
}

// Whether several warps of a block make it, and all requests that were sampled go to one address.
bool adds_to_one_total(const Subject& subject, const Statement& statement) {
  if (!statement.is(Kind::Reduction, Space::Global) || statement.is_in_loop) return false;
  const Address total = statement.instruction->request().first_address();
  bool is_one = true;
  for (const Request& request : statement.instruction->samples) {
    for_each_lane(request.mask, [&](unsigned lane) { is_one &= request.addresses[lane] == total; });
  }
  return is_one &&
         (statement.lanes > 1 || statement.instruction->result.counters.requests() > subject.kernel.block_count());
}

}  // namespace

void propose_block_sums(const Subject& subject, Proposals& proposals) {
  if (subject.launch().block.count() % subject.warp_size() != 0) return;
  if (const std::vector<Tree> trees = trees_of(subject); !trees.empty()) propose_for_trees(subject, trees, proposals);
  for (const Statement& statement : subject.outline.statements()) {
    if (adds_to_one_total(subject, statement)) propose_for_atomic(subject, statement, proposals);
  }
}

}  // namespace warpline
