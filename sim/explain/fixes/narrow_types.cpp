// Fixes for coalesced accesses to a type so narrow that a request carries little.
#include <fmt/core.h>

#include <algorithm>

#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr std::uint32_t kElementsAtOnce = 4;

bool is_narrow(const Statement* statement) {
  return statement->is_global() && statement->width() < 4 && statement->site().kind <= Kind::Store &&
         statement->stride == statement->width() && statement->instruction->access.type == AccessType::Coalesced &&
         statement->instruction->result.arrays.size() == 1;
}

Proposal widening(std::span<const Statement* const> narrow, const std::string& remedy) {
  const Bytes width = narrow.front()->width();
  Proposal proposal = {
      .kind = "widen",
      .title = fmt::format("Move {} elements of {} at a time", kElementsAtOnce, arrays_of(narrow)),
      .how = fmt::format(
          "At {}, the lanes are coalesced, but each moves only {}. Access the elements as a vector type such "
          "as {}, {}.",
          place_of(narrow.front()->site()), counted(width, "byte"), width == 1 ? "uchar4" : "short4", remedy),
      .needs =
          fmt::format("The arrays must start on a multiple of {} bytes, and any last elements that fill no vector need "
                      "code of their own.",
                      kElementsAtOnce * width)};
  for (const Statement* statement : narrow)
    proposal.sites.insert(proposal.sites.end(), statement->sites.begin(), statement->sites.end());
  return proposal;
}

// Of every four turns, the first loads for all and the last stores for all.
void write_wider_turns(const Subject& subject, const std::vector<const Statement*>& narrow, const WarpTrace& trace,
                       WarpWriter& writer) {
  const auto runs = subject.outline.runs_in(trace);
  std::vector<std::size_t> turns(runs.size());
  Copier copier(trace, writer);
  for (std::size_t step = 0; step < trace.size(); ++step) {
    const Statement* statement = subject.outline.statement_at(trace[step].site);
    if (std::ranges::count(narrow, statement) == 0 || trace[step].mask == 0) {
      copier.copy(step);
      continue;
    }
    const std::vector<std::uint32_t>& own = runs[subject.outline.index_of(*statement)];
    const std::size_t turn = turns[subject.outline.index_of(*statement)]++;
    const bool is_last = (turn + 1) % kElementsAtOnce == 0 || turn + 1 == own.size();
    if (statement->writes() ? !is_last : turn % kElementsAtOnce != 0) {
      writer.compute(trace.work(step).on_data() + Work::indices(1));
      copier.replace(step, {});
      continue;
    }
    const Address base = statement->instruction->array.base;
    const Bytes along = statement->step.value_or(1);
    const Address first = trace.address(own[turn - turn % kElementsAtOnce], 0);
    const Bytes within_turn = (first - base) % along;
    copier.lead_to(step);
    copier.replace(step, writer.access(trace[step].site, trace[step].mask, first + (kElementsAtOnce - 1) * within_turn,
                                       kElementsAtOnce * statement->width()));
  }
}

}  // namespace

void propose_wider_turns(const Subject& subject, Proposals& proposals) {
  for (const Passage* loop : subject.outline.global_loops()) {
    std::vector<const Statement*> narrow = loop->statements;
    std::erase_if(narrow,
                  [](const Statement* statement) { return !statement->is_global() || statement->is_irregular(); });
    const auto strides_over_threads = [&](const Statement* statement) {
      const Launch& launch = subject.launch();
      const Bytes of_block = launch.block.x * statement->width();
      return is_narrow(statement) && (statement->step == of_block || statement->step == of_block * launch.grid.x) &&
             statement->lanes == subject.warp_size();
    };
    if (narrow.empty() || loop->turns() < kElementsAtOnce || !std::ranges::all_of(narrow, strides_over_threads))
      continue;
    Proposal& proposal = proposals.emplace_back(
        widening(narrow, fmt::format("so that {} makes a quarter of its turns", subject.loop_name(*loop))));
    proposal.rebuild = [&subject, narrow] {
      Blueprint blueprint(subject.kernel);
      for (const Statement* statement : narrow) {
        for (const std::uint32_t site : statement->sites) blueprint.sites[site].width *= kElementsAtOnce;
      }
      return rebuilt_by_warp(subject, blueprint,
                             [&subject, narrow](std::size_t, const WarpTrace& old, WarpWriter& writer) {
                               write_wider_turns(subject, narrow, old, writer);
                             });
    };
  }
}

void propose_wider_threads(const Subject& subject, Proposals& proposals) {
  std::vector<const Statement*> all;
  for (const Statement& statement : subject.outline.statements()) {
    if (!is_narrow(&statement) || statement.is_in_loop) return;
    all.push_back(&statement);
  }
  if (subject.kernel.block_count() < kElementsAtOnce) return;
  std::vector<RewrittenKernel::Edit> edits;
  edits.reserve(subject.arrays.size());
  for (const Suspect& suspect : subject.arrays)
    edits.push_back(relocation(suspect.array, [](Bytes offset) { return offset * kElementsAtOnce; }));
  Proposal& proposal = proposals.emplace_back(widening(all, "and launch a quarter of the blocks"));
  proposal.leaves_out = "the arithmetic on the added elements";
  proposal.apply = [sites = proposal.sites, edits](RewrittenKernel& kernel) {
    for (const std::uint32_t site : sites) kernel.change_site(site).width *= kElementsAtOnce;
    kernel.keep_first_blocks(divide_rounding_up(kernel.block_count(), kElementsAtOnce));
    kernel.edit(sites, [edits](OpenRequest& request) {
      for (const RewrittenKernel::Edit& edit : edits) edit(request);
    });
  };
}

}  // namespace warpline
