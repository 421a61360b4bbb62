// Fixes that share the turns of a loop among the threads in another way: among more blocks, or as a grid-stride loop.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr std::size_t kFewestTurns = 4;
constexpr std::uint32_t kThreadsOfNewBlock = 256;

std::uint64_t threads_of(const Launch& launch) { return launch.grid.count() * launch.block.count(); }

// Whether each thread goes through a piece of the array, and its neighbour through the next piece.
bool walks_own_piece(const Subject& subject, const Statement& statement) {
  const double piece = static_cast<double>(statement.runs * statement.width()) * subject.cut;
  return statement.step == statement.width() && statement.stride && statement.distinct == 1 &&
         std::abs(static_cast<double>(*statement.stride) - piece) <= (subject.cut > 1 ? piece / 4 : 0);
}

// Whether one turn writes what another reads or writes.
bool carries_through_memory(const Subject& subject, const Passage& loop) {
  constexpr std::size_t kTurnsChecked = 64;
  const WarpTrace& warp = subject.sample->front();
  const auto runs = subject.outline.runs_in(warp);
  std::unordered_map<Address, std::size_t> turn_that_stores;
  for (const bool stores : {true, false}) {
    for (const Statement* statement : loop.statements) {
      if (statement->site().kind != (stores ? Kind::Store : Kind::Load)) continue;
      const auto& steps = runs[subject.outline.index_of(*statement)];
      bool meets = false;
      for (std::size_t run = 0; run < std::min(steps.size(), kTurnsChecked); ++run) {
        // A line that names an array twice has two runs in each turn.
        const std::size_t turn = run / std::max<std::size_t>(statement->runs / loop.statements.back()->runs, 1);
        for_each_lane(warp[steps[run]].mask, [&](unsigned lane) {
          const Address address = warp.address(steps[run], lane);
          const auto found = stores ? turn_that_stores.emplace(address, turn).first : turn_that_stores.find(address);
          meets |= found != turn_that_stores.end() && found->second != turn;
        });
      }
      if (meets) return true;
    }
  }
  return false;
}

// The one loop over global memory, if its turns seem free of each other.
const Passage* loop_to_share(const Subject& subject) {
  const std::vector<const Passage*> loops = subject.outline.global_loops();
  if (loops.size() != 1 || loops.front()->has_barrier || loops.front()->turns() < kFewestTurns) return nullptr;
  const auto can_move = [](const Statement* statement) {
    // A thread that comes back to the same addresses is in an outer loop, which would have to go on as one.
    const bool comes_back = statement->step && statement->distinct < 0.3 && !statement->keeps_its_address();
    return statement->runs > 0 && !comes_back && (statement->is_global() || statement->site().kind != Kind::Store) &&
           statement->site().kind != Kind::Atomic && statement->work.uses_of(Pipe::Shuffle) == 0;
  };
  const Passage& loop = *loops.front();
  if (subject.form_of(loop) == LoopForm::Carries) return nullptr;
  return std::ranges::all_of(loop.statements, can_move) && !carries_through_memory(subject, loop) ? &loop : nullptr;
}

// The writes to global memory that lie outside the loop.
std::vector<const Statement*> results_of(const Subject& subject, const Passage& loop) {
  std::vector<const Statement*> results;
  for (const Statement& statement : subject.outline.statements()) {
    if (statement.is_global() && statement.writes() && !loop.has(&statement)) results.push_back(&statement);
  }
  return results;
}

// Each old warp becomes `parts` new ones, which take its turns in rotation.
class Sharing {
 public:
  Sharing(const Subject& subject, const Passage& loop, std::uint64_t parts, bool interleaves)
      : subject_(subject), loop_(loop), parts_(parts), interleaves_(interleaves) {
    const Launch& launch = subject.launch();
    turns_at_once_ = threads_of(launch) < launch.warp_size ? launch.warp_size / threads_of(launch) : 1;
  }

  // A launch of less than a warp grows into whole blocks, with a turn for each lane.
  Launch launch() const {
    Launch launch = subject_.launch();
    if (turns_at_once_ > 1) launch.block = {kThreadsOfNewBlock};
    const std::uint64_t warps = subject_.launch().grid.count() * subject_.launch().warps_per_block() * parts_;
    launch.grid = {static_cast<std::uint32_t>(divide_rounding_up(warps, launch.warps_per_block()))};
    return launch;
  }

  std::string launch_text() const { return launch_in_code(launch().grid, launch().block); }
  std::uint64_t turns_at_once() const { return turns_at_once_; }

  KernelPtr operator()() const {
    Blueprint blueprint(subject_.kernel);
    blueprint.launch = launch();
    for (const Statement* result : results_of(subject_, loop_)) {
      for (const std::uint32_t site : result->sites) {
        if (parts_ > 1 && blueprint.sites[site].kind == Kind::Store) blueprint.sites[site].kind = Kind::Reduction;
      }
    }
    // With many parts, every old block is needed again and again.
    auto all = std::make_shared<std::vector<OldWarp>>();
    for (std::uint64_t block = 0; parts_ > 1 && block < subject_.launch().grid.count(); ++block) read(block, *all);
    return rebuilt_kernel(blueprint, [*this, all](std::uint64_t block, std::span<WarpWriter> warps) {
      std::vector<OldWarp> own;
      if (parts_ == 1) read(block, own);
      for (std::uint64_t warp = 0; warp < warps.size(); ++warp) {
        const std::uint64_t number = block * warps.size() + warp;
        write(parts_ == 1 ? own[warp] : (*all)[number % all->size()], parts_ == 1 ? 0 : number / all->size(),
              warps[warp]);
      }
    });
  }

 private:
  struct OldWarp {
    std::shared_ptr<const WarpTrace> trace;
    std::uint64_t first_thread;
    std::vector<std::vector<std::uint32_t>> runs;
    std::pair<std::size_t, std::size_t> span;
  };

  void read(std::uint64_t block, std::vector<OldWarp>& into) const {
    const std::shared_ptr<const BlockTrace> trace = subject_.blocks.read(block);
    std::uint64_t thread = block * subject_.launch().block.count();
    for (const WarpTrace& warp : *trace) {
      into.push_back({{trace, &warp}, thread, subject_.outline.runs_in(warp), subject_.outline.span_in(warp, loop_)});
      thread += subject_.warp_size();
    }
  }

  void write(const OldWarp& old, std::uint64_t part, WarpWriter& writer) const {
    const WarpTrace& trace = *old.trace;
    copy(trace, 0, old.span.first, writer);
    writer.compute(Work::indices(8));
    LoopWriter loop(writer);
    // nvcc does not unroll a loop whose step it does not know, so each turn waits for the one before.
    for (std::uint64_t turn = part * turns_at_once_; part < parts_ && add_turn(old, turn, loop);
         turn += parts_ * turns_at_once_) {
      loop.flush();
    }
    copy(trace, old.span.second, trace.size(), writer);
  }

  // It waits for all loads wherever the old warp waited for any, which spares a table as long as the old loop.
  static void copy(const WarpTrace& trace, std::size_t step, std::size_t end, WarpWriter& writer) {
    for (; step < end; ++step) {
      if (trace.awaited_by(step) != LoadCount{}) writer.await_all();
      writer.compute(trace.work(step));
      writer.repeat(trace, step);
    }
  }

  bool add_turn(const OldWarp& old, std::uint64_t turn, LoopWriter& loop) const {
    const std::uint64_t threads = threads_of(subject_.launch());
    bool is_run = false;
    for (const Statement* statement : loop_.statements) {
      const std::vector<std::uint32_t>& steps = old.runs[subject_.outline.index_of(*statement)];
      const bool moves = interleaves_ && walks_own_piece(subject_, *statement);
      LaneMask mask = 0;
      LaneAddresses addresses;
      for (std::uint64_t run = turn; run < std::min<std::uint64_t>(turn + turns_at_once_, steps.size()); ++run) {
        for_each_lane((*old.trace)[steps[run]].mask, [&](unsigned old_lane) {
          const std::uint64_t lane = old_lane + (run - turn) * threads;
          mask |= LaneMask{1} << lane;
          addresses[lane] = old.trace->address(steps[run], old_lane);
          if (!moves) return;
          const auto piece = static_cast<Bytes>(*statement->stride);
          const std::uint64_t thread = old.first_thread + old_lane;
          const Address start = old.trace->address(steps.front(), old_lane) - thread * piece;
          addresses[lane] = start - (start - statement->instruction->array.base) % piece +
                            (run * threads + thread) * statement->width();
        });
      }
      if (mask == 0) continue;
      is_run = true;
      loop.add(statement->role(), statement->number(), mask, addresses);
      loop.compute(statement->work);
    }
    return is_run;
  }

  const Subject& subject_;
  const Passage& loop_;
  std::uint64_t parts_;
  bool interleaves_;
  std::uint64_t turns_at_once_;
};

// As many as fill the GPU once; 1 if the launch is not far from that.
std::uint64_t parts_to_fill_the_gpu(const Subject& subject, const Passage& loop) {
  const Launch& launch = subject.launch();
  const Sharing unshared(subject, loop, 1, false);
  const Launch grown = unshared.launch();
  const std::uint64_t room = subject.wave(grown) * grown.warps_per_block();
  const std::uint64_t parts = room / (launch.grid.count() * launch.warps_per_block());
  return parts < 4 ? 1
                   : std::clamp<std::uint64_t>(divide_rounding_up(loop.turns(), unshared.turns_at_once()), 2, parts);
}

bool is_one_total(const Statement* result) {
  return is_atomic(result->site().kind) && (result->lanes == 1 || result->stride == 0);
}

void propose_grid_stride(const Subject& subject, const Passage& loop, const Statement& walker, Proposals& proposals) {
  // What a thread loads or stores once belongs to its piece, which is then a row.
  for (const Statement& statement : subject.outline.statements()) {
    const bool is_own = statement.is_global() && statement.stride != 0 && statement.lanes > 1;
    if (loop.has(&statement) ? statement.is_global() && !statement.is_irregular() &&
                                   !walks_own_piece(subject, statement) && !(statement.keeps_its_address() && !is_own)
                             : is_own)
      return;
  }
  const Sharing sharing(subject, loop, parts_to_fill_the_gpu(subject, loop), true);
  if (sharing.turns_at_once() > 1 || (!std::ranges::all_of(results_of(subject, loop), is_one_total) &&
                                      sharing.launch().grid.count() > subject.launch().grid.count()))
    return;
  const auto piece = static_cast<Bytes>(*walker.stride);
  std::vector<std::string> sketch = grid_stride_sketch();
  sketch.back() += " {";
  sketch.insert(
      sketch.end(),
      {fmt::format("  int t = i / {};  // in place of the thread's number in the grid", piece / walker.width()),
       fmt::format("  int turn = i % {};  // in place of the old loop's count of turns", piece / walker.width()),
       "  ...  // the body as it is", "}"});
  std::vector<std::string> replaced = fixes_of_scattered_lanes();
  replaced.insert(replaced.end(), {"remap", "widen"});
  proposals.push_back(
      {.kind = "remap",
       .title = "Use a grid-stride loop",
       .how = fmt::format("In {}, each thread walks its own {} of {}, so neighbouring lanes are {} apart. Give them "
                          "neighbouring elements: loop as below over all n elements, and launch {}. Move into the loop "
                          "whatever depends on the thread's number.",
                          subject.loop_name(loop), counted(piece / walker.width(), "element"),
                          arrays_of(loop.statements), counted(piece, "byte"), sharing.launch_text()),
       .sketch = sketch,
       .needs = "No turn of the loop may depend on an earlier one, except through a sum over all the elements.",
       .sites = subject.all_sites(),
       .replaces = replaced,
       .rebuild = sharing});
}

void propose_more_blocks(const Subject& subject, const Passage& loop, Proposals& proposals) {
  const Launch& launch = subject.launch();
  const std::uint64_t parts = parts_to_fill_the_gpu(subject, loop);
  if (parts == 1) return;
  const Sharing sharing(subject, loop, parts, false);
  const std::vector<const Statement*> results = results_of(subject, loop);
  const auto strides_over_grid = [&](const Statement* statement) {
    const std::int64_t stride = threads_of(launch) == 1 ? statement->step.value_or(0) : statement->stride.value_or(0);
    return statement->step == threads_of(launch) * stride && stride != 0;
  };
  const auto is_single = [&](const Statement* result) {
    return is_one_total(result) || (launch.grid.count() == 1 && result->lanes == 1);
  };
  const bool is_grid_stride =
      std::ranges::any_of(loop.statements, strides_over_grid) && std::ranges::all_of(results, is_single);
  if (!is_grid_stride && (sharing.turns_at_once() > 1 || launch.grid.z > 1)) return;

  Proposal proposal = {
      .kind = "more_blocks",
      .title = fmt::format("Launch {} in place of {}", counted(sharing.launch().grid.count(), "block"),
                           format_count(launch.grid.count())),
      .how = fmt::format(
          "The grid has {}, and this GPU runs {} at once. ", counted(threads_of(launch), "thread"),
          format_count(std::uint64_t{subject.config.sm.count} * subject.config.sm.max_warps * launch.warp_size)),
      .needs = "No turn of the loop may depend on an earlier one",
      .sites = subject.all_sites(),
      .worth = is_grid_stride ? kWorthOtherwise : kWorthForMuchWork,
      .rebuild = sharing};
  if (is_grid_stride) {
    proposal.how += fmt::format("Launch {}, and let {} over {} run as below.", sharing.launch_text(),
                                subject.loop_name(loop), arrays_of(loop.statements));
    proposal.sketch = grid_stride_sketch();
  } else {
    proposal.how += fmt::format(
        "Launch a grid of {}, and let each block make only some turns of {} over {}: those "
        "from number blockIdx.z on, in steps of {}.",
        dimensions_in_code({launch.grid.x, launch.grid.y, static_cast<std::uint32_t>(parts)}), subject.loop_name(loop),
        arrays_of(loop.statements), parts);
  }
  const auto stored = std::ranges::find(results, Kind::Store, [](const Statement* one) { return one->site().kind; });
  const bool is_plain_sum = stored != results.end() && subject.form_of(loop) == LoopForm::Sums &&
                            !subject.source.stores_a_formula((*stored)->site());
  if (is_plain_sum) {
    proposal.how += fmt::format(
        " A block then has only a part of the result, so clear {} first, and let {} add to it with atomicAdd.",
        array_label(*(*stored)->instruction), place_of((*stored)->site()));
  } else if (stored != results.end()) {
    proposal.how += fmt::format(
        " A block then has only a part of the result. Let each store its own in a new array, and let a second kernel "
        "join those and finish what {} does.",
        place_of((*stored)->site()));
    proposal.leaves_out = "the second kernel";
  }
  proposal.needs += results.empty() ? "." : ", except through a sum, a maximum or the like.";
  proposals.push_back(std::move(proposal));
}

}  // namespace

void propose_sharing_turns(const Subject& subject, Proposals& proposals) {
  const Passage* loop = loop_to_share(subject);
  if (loop == nullptr) return;
  const auto walker = std::ranges::find_if(loop->statements, [&](const Statement* statement) {
    return statement->is_global() && walks_own_piece(subject, *statement);
  });
  if (walker != loop->statements.end()) return propose_grid_stride(subject, *loop, **walker, proposals);
  const auto walks_a_row = [](const Statement* statement) {
    return statement->is_global() && statement->step == statement->width() && statement->lanes > 1 &&
           statement->stride != 0;
  };
  if (std::ranges::none_of(loop->statements, walks_a_row)) propose_more_blocks(subject, *loop, proposals);
}

}  // namespace warpline
