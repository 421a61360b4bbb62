// Gives each row of a kernel as many lanes as suit its length: a warp in place of a thread, or a few in place of a
// warp.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/explain/fixes/operation.h"
#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

// The addresses of one row, by the index of their statement.
using Row = std::vector<std::vector<Address>>;

class RowRewriter {
 public:
  // A row has `old_lanes` today, which is one or a whole warp. The passages are the outline's, with those that go along
  // a row as loops.
  RowRewriter(const Subject& subject, std::vector<Passage> passages, unsigned old_lanes, unsigned lanes)
      : subject_(subject), passages_(std::move(passages)), old_lanes_(old_lanes), lanes_(lanes) {
    constexpr std::uint32_t kLeastBlock = 128;
    const Launch& launch = subject.launch();
    old_rows_of_block_ = launch.block.x / old_lanes;
    block_ = launch.block.x % launch.warp_size == 0 ? std::max(launch.block.x, kLeastBlock) : kLeastBlock;
    grid_ = static_cast<std::uint32_t>(divide_rounding_up(launch.grid.x * old_rows_of_block_ * lanes, block_));
  }

  std::uint32_t grid() const { return grid_; }
  std::uint32_t block() const { return block_; }

  KernelPtr operator()() const {
    Blueprint blueprint(subject_.kernel);
    blueprint.launch.grid = {grid_};
    blueprint.launch.block = {block_};
    return rebuilt_kernel(blueprint, [*this](std::uint64_t block, std::span<WarpWriter> warps) {
      std::vector<Row> rows(subject_.warp_size() / lanes_);
      std::uint64_t number = block * warps.size() * rows.size();
      for (WarpWriter& writer : warps) {
        for (Row& row : rows) read(number++, row);
        writer.compute(Work::indices(4));
        for (const Passage& passage : passages_) write(passage, rows, writer);
      }
    });
  }

 private:
  void read(std::uint64_t number, Row& row) const {
    row.resize(subject_.outline.statements().size());
    for (std::vector<Address>& addresses : row) addresses.clear();
    if (number / old_rows_of_block_ >= subject_.launch().grid.x) return;
    const std::shared_ptr<const BlockTrace> block = subject_.blocks.read(number / old_rows_of_block_);
    const std::uint64_t thread = number % old_rows_of_block_ * old_lanes_;
    const WarpTrace& warp = (*block)[thread / subject_.warp_size()];
    const LaneMask own = first_lanes(old_lanes_) << (thread % subject_.warp_size());
    for (std::size_t step = 0; step < warp.size(); ++step) {
      const Statement* statement = subject_.outline.statement_at(warp[step].site);
      LaneMask lanes = statement != nullptr ? warp[step].mask & own : 0;
      if (lanes != 0 && old_lanes_ > 1 && statement->stride == 0) lanes &= -lanes;
      for_each_lane(lanes, [&](unsigned lane) {
        row[subject_.outline.index_of(*statement)].push_back(warp.address(step, lane));
      });
    }
  }

  // Gives the lanes of each row its elements from `first` on, or if not `spreads`, all of them that one.
  LaneMask gather(const std::vector<Row>& rows, const Statement& statement, std::size_t first, bool spreads,
                  LaneAddresses& addresses) const {
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < subject_.warp_size(); ++lane) {
      const std::vector<Address>& of_row = rows[lane / lanes_][subject_.outline.index_of(statement)];
      const std::size_t element = first + (spreads ? lane % lanes_ : 0);
      if (element >= of_row.size() || (!spreads && statement.writes() && lane % lanes_ != 0)) continue;
      mask |= LaneMask{1} << lane;
      addresses[lane] = of_row[element];
    }
    return mask;
  }

  void write_once(const Statement& statement, const std::vector<Row>& rows, std::size_t runs,
                  WarpWriter& writer) const {
    LaneAddresses addresses;
    for (std::size_t run = 0; run < runs; ++run) {
      const LaneMask mask = gather(rows, statement, run, false, addresses);
      if (mask == 0) return;
      if (statement.writes()) writer.await_all();
      writer.compute(statement.work.without_shuffles());
      writer.access(statement.number(), mask, addresses);
    }
  }

  void write(const Passage& passage, const std::vector<Row>& rows, WarpWriter& writer) const {
    constexpr std::size_t kTurnsUnrolled = 4;
    if (!passage.is_loop) return write_once(*passage.statements.front(), rows, ~std::size_t{0}, writer);
    std::size_t turns = 0;
    bool stores = false;
    for (const Statement* statement : passage.statements) {
      if (statement->keeps_its_address()) continue;
      stores |= statement->writes();
      for (const Row& row : rows)
        turns =
            std::max<std::size_t>(turns, divide_rounding_up(row[subject_.outline.index_of(*statement)].size(), lanes_));
    }
    writer.await_all();
    writer.compute(Work::indices(12));
    LoopWriter loop(writer);
    LaneAddresses addresses;
    for (std::size_t turn = 0; turn < turns; ++turn) {
      for (const Statement* statement : passage.statements) {
        if (statement->keeps_its_address()) continue;
        loop.add(statement->role(), statement->number(), gather(rows, *statement, turn * lanes_, true, addresses),
                 addresses);
        loop.compute(statement->work);
      }
      // nvcc makes the odd turns first, one by one, and moves no load across a store.
      if (stores || turn < turns % kTurnsUnrolled || (turns - turn - 1) % kTurnsUnrolled == 0) loop.flush();
    }
    if (!stores) writer.compute(Work::sum_over(lanes_));
    for (const Statement* statement : passage.statements) {
      if (statement->keeps_its_address()) write_once(*statement, rows, 1, writer);
    }
  }

  const Subject& subject_;
  std::vector<Passage> passages_;
  unsigned old_lanes_;
  unsigned lanes_;
  std::uint64_t old_rows_of_block_;
  std::uint32_t block_;
  std::uint32_t grid_;
};

std::string lanes_in_words(const Subject& subject, unsigned lanes) {
  return lanes == subject.warp_size() ? "a warp" : counted(lanes, "lane");
}

// Of the rows in the sampled block that have any elements, with their loops uncut.
double mean_length_of_row(const Subject& subject, const Statement& statement, unsigned lanes_of_row) {
  double elements = 0;
  double rows = 0;
  for (const WarpTrace& warp : *subject.sample) {
    const auto runs = subject.outline.runs_in(warp);
    LaneMask lanes = 0;
    for (const std::uint32_t step : runs[subject.outline.index_of(statement)]) {
      elements += std::popcount(warp[step].mask);
      lanes |= warp[step].mask;
    }
    rows += static_cast<double>(divide_rounding_up(std::popcount(lanes), lanes_of_row));
  }
  return elements / std::max(rows, 1.0) * (statement.is_in_loop ? subject.cut : 1);
}

// Without lines, the loops over one array are one statement, which then goes along the row more than once.
bool walks_along_row(const Statement* statement) {
  return statement->is_global() && statement->step == statement->width() &&
         (statement->distinct > 0.9 || statement->site().line == 0) && statement->stride != 0;
}

std::vector<std::string> row_sketch(unsigned lanes, const std::optional<Operation>& total) {
  std::vector<std::string> sketch = {fmt::format("int row = (blockIdx.x * blockDim.x + threadIdx.x) / {};", lanes),
                                     fmt::format("int lane = threadIdx.x % {};", lanes),
                                     fmt::format("for (int j = first + lane; j < end; j += {}) {};", lanes,
                                                 total ? total->update("sum", "...") : "...")};
  if (!total) return sketch;
  sketch.push_back(fmt::format("for (int d = {}; d > 0; d /= 2)", lanes / 2));
  sketch.push_back(fmt::format("  {};", total->update("sum", "__shfl_xor_sync(~0u, sum, d)")));
  return sketch;
}

void propose_lanes_in_place_of_a_thread(const Subject& subject, Proposals& proposals) {
  const std::vector<const Passage*> loops = subject.outline.global_loops();
  const Statement* walker = nullptr;
  for (const Passage* loop : loops) {
    if (subject.form_of(*loop) == LoopForm::Carries) return;
    for (const Statement* statement : loop->statements) {
      // What a thread takes at a wide step would be strided among the lanes. What it takes twice is in an outer loop.
      const bool is_wide = statement->step > 2 * kSectorBytes;
      const bool comes_back =
          statement->step == statement->width() && statement->site().line != 0 && statement->distinct < 0.9;
      if (!statement->is_global() || (!statement->is_irregular() && (is_wide || comes_back))) return;
      if (walker == nullptr && walks_along_row(statement)) walker = statement;
    }
  }
  if (walker == nullptr || subject.launch().grid.count() * subject.launch().block.count() == 1 ||
      (walker->stride && static_cast<Bytes>(std::abs(*walker->stride)) <= walker->width()))
    return;
  const double length = mean_length_of_row(subject, *walker, 1);
  const Operation operation = {std::ranges::all_of(loops, [&](const Passage* loop) {
    return subject.form_of(*loop).value_or(LoopForm::Reduces) <= LoopForm::Sums;
  })};
  const bool has_total = std::ranges::any_of(loops, [&](const Passage* loop) {
    return subject.form_of(*loop) != LoopForm::Free || std::ranges::any_of(loop->statements, [](const Statement* one) {
             return one->writes() && one->keeps_its_address();
           });
  });
  const unsigned fewer = std::bit_floor(static_cast<unsigned>(std::min(length / 2, subject.warp_size() / 4.0)));
  for (const unsigned lanes : {subject.warp_size(), fewer}) {
    if (lanes < 2 || lanes > 2 * length || (lanes == fewer && 4 * length > 3 * subject.warp_size())) continue;
    const RowRewriter rewriter(subject, subject.outline.passages(), 1, lanes);
    std::vector<std::string> replaced = fixes_of_scattered_lanes();
    replaced.insert(replaced.end(), {"widen", "stage"});
    proposals.push_back(
        {.kind = "remap",
         .title = fmt::format("Give each row {} in place of a thread", lanes_in_words(subject, lanes)),
         .how =
             fmt::format(
                 "In {}, each thread walks a row of {} of about {}, so neighbouring lanes are a row apart. Launch "
                 "<<<{}, {}>>>, and let the lanes share {} as below. Where a loop makes a sum or a maximum, join the "
                 "lanes' values after it, and let lane 0 store the row's result.",
                 subject.loop_name(*loops.front()), array_label(*walker->instruction),
                 counted(std::llround(length), "element"), rewriter.grid(), rewriter.block(),
                 loops.size() > 1 ? "each loop" : "the loop") +
             operation.legend(),
         .sketch = row_sketch(lanes, has_total ? std::optional(operation) : std::nullopt),
         .needs = fmt::format(
             "The turns of a loop may depend on each other only through such a value, and none may end it early. Only "
             "lane 0 may start from a value other than {}. A sum of floats is rounded in another order.",
             operation.neutral()),
         .sites = subject.all_sites(),
         .rivalry = "lanes of a row",
         .replaces = replaced,
         .rebuild = rewriter});
  }
}

void propose_lanes_in_place_of_a_warp(const Subject& subject, Proposals& proposals) {
  const auto is_spread = [](const Statement* statement) { return statement->stride != 0 && statement->lanes > 1.5; };
  std::vector<Passage> passages;
  const Statement* walker = nullptr;
  for (const Passage& passage : subject.outline.passages()) {
    if (std::ranges::none_of(passage.statements, is_spread)) {
      if (passage.is_loop) return;
      passages.push_back(passage);
      continue;
    }
    // A loop of one turn looks like statements in a row. A shuffle ends it.
    if (passages.empty() || !passages.back().is_loop || passage.statements.front()->work.uses_of(Pipe::Shuffle) > 1)
      passages.push_back({.is_loop = true});
    for (const Statement* statement : passage.statements) {
      passages.back().statements.push_back(statement);
      if (walker == nullptr && statement->is_global() && statement->stride == statement->width()) walker = statement;
    }
  }
  if (walker == nullptr || subject.launch().block.x % subject.warp_size() != 0) return;
  const double length = mean_length_of_row(subject, *walker, subject.warp_size());
  if (length < 1 || 4 * length > 3 * subject.warp_size()) return;
  const unsigned most =
      std::clamp(std::bit_floor(static_cast<unsigned>(std::lround(length))), 2U, subject.warp_size() / 2);
  for (unsigned lanes = most; lanes >= std::max(most / 2, 2U); lanes /= 2) {
    const RowRewriter rewriter(subject, passages, subject.warp_size(), lanes);
    proposals.push_back(
        {.kind = "remap",
         .title = fmt::format("Give each row {} in place of a warp", lanes_in_words(subject, lanes)),
         .how = fmt::format(
             "At {}, a row of {} has about {}, so most lanes of its warp are idle. Write {} for {} where "
             "the row, the lane and the loop's step are worked out, start the shuffles at a distance of "
             "{}, and launch <<<{}, {}>>>.",
             place_of(walker->site()), array_label(*walker->instruction), counted(std::llround(length), "element"),
             lanes, subject.warp_size(), lanes / 2, rewriter.grid(), rewriter.block()),
         .needs = "A loop must take the lanes through a row that is longer than they are many, and no lane may return "
                  "before the shuffles.",
         .sites = subject.all_sites(),
         .rivalry = "lanes of a row",
         .replaces = fixes_of_scattered_lanes(),
         .rebuild = rewriter});
  }
}

}  // namespace

void propose_lanes_for_rows(const Subject& subject, Proposals& proposals) {
  const Launch& launch = subject.launch();
  if (subject.has(Kind::Barrier) || subject.has(Space::Shared) ||
      launch.grid.count() * launch.block.count() != std::uint64_t{launch.grid.x} * launch.block.x)
    return;
  (subject.shuffles() ? propose_lanes_in_place_of_a_warp : propose_lanes_in_place_of_a_thread)(subject, proposals);
}

}  // namespace warpline
