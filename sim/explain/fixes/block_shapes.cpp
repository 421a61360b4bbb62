// Fixes that keep each thread's work, and put the threads in other warps and blocks.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sim/explain/fixes/proposal.h"
#include "sim/explain/rewriting/lockstep.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

using Point = std::array<std::uint64_t, 3>;

Point sizes_of(const Dim3& box) { return {box.x, box.y, box.z}; }

Point point_in(const Dim3& box, std::uint64_t number) {
  return {number % box.x, number / box.x % box.y, number / box.x / box.y};
}

std::uint64_t number_in(const Dim3& box, const Point& point) {
  return (point[2] * box.y + point[1]) * box.x + point[0];
}

struct Thread {
  std::uint64_t block;
  std::uint64_t number;
};

// The old thread whose work a new one does, if any.
using Origin = std::function<std::optional<Thread>(Thread)>;

void write_regrouped_warp(const Subject& subject, const Origin& origin, Thread first, unsigned lanes,
                          WarpWriter& writer) {
  std::vector<std::shared_ptr<const BlockTrace>> held;
  std::vector<Thread> old_warps;
  std::vector<Strand> strands;
  std::vector<std::vector<std::pair<unsigned, unsigned>>> moves;  // by strand: an old lane, and its new one
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const std::optional<Thread> old = origin({first.block, first.number + lane});
    if (!old) continue;
    const Thread warp = {old->block, old->number / subject.warp_size()};
    const auto is_same = [&](Thread other) { return other.block == warp.block && other.number == warp.number; };
    const std::size_t strand = std::ranges::find_if(old_warps, is_same) - old_warps.begin();
    if (strand == strands.size()) {
      old_warps.push_back(warp);
      strands.push_back({{held.emplace_back(subject.blocks.read(warp.block))->at(warp.number), writer}});
      moves.emplace_back();
    }
    strands[strand].lanes |= LaneMask{1} << (old->number % subject.warp_size());
    moves[strand].emplace_back(old->number % subject.warp_size(), lane);
  }
  in_lockstep(strands, [&](std::span<Strand* const> together) {
    Strand& leader = *together.front();
    leader.copier.lead_to(leader.step);
    if (!has_lanes(leader.trace().site(leader.step).kind)) return writer.repeat(leader.trace(), leader.step);
    LaneMask mask = 0;
    LaneAddresses addresses;
    for (const Strand* strand : together) {
      for (const auto& [old_lane, lane] : moves[strand - strands.data()]) {
        if (!strand->trace().has_lane(strand->step, old_lane)) continue;
        mask |= LaneMask{1} << lane;
        addresses[lane] = strand->trace().address(strand->step, old_lane);
      }
    }
    return writer.access(leader.trace()[leader.step].site, mask, addresses);
  });
}

std::function<KernelPtr()> regrouping(const Subject& subject, Dim3 grid, Dim3 block, const Origin& origin) {
  return [&subject, grid, block, origin] {
    Blueprint blueprint(subject.kernel);
    blueprint.launch.grid = grid;
    blueprint.launch.block = block;
    return rebuilt_kernel(blueprint, [&subject, block, origin](std::uint64_t number, std::span<WarpWriter> warps) {
      for (std::uint64_t warp = 0, size = subject.warp_size(); warp < warps.size(); ++warp)
        write_regrouped_warp(subject, origin, {number, warp * size}, std::min(size, block.count() - warp * size),
                             warps[warp]);
    });
  };
}

// The threads of the whole grid, along each axis.
Point extent_of(const Launch& launch) {
  return {std::uint64_t{launch.grid.x} * launch.block.x, std::uint64_t{launch.grid.y} * launch.block.y,
          std::uint64_t{launch.grid.z} * launch.block.z};
}

// Covers the same threads with blocks of another shape, and with x exchanged for another axis unless that is 0.
struct Cover {
  Cover(const Launch& launch, Dim3 new_block, std::size_t axis_for_x = 0)
      : old(launch), block(new_block), exchanged(axis_for_x) {
    Point extent = extent_of(old);
    std::swap(extent[0], extent[exchanged]);
    const auto blocks = [&](std::size_t axis) {
      return static_cast<std::uint32_t>(divide_rounding_up(extent[axis], sizes_of(block)[axis]));
    };
    grid = {blocks(0), blocks(1), blocks(2)};
  }

  std::optional<Thread> operator()(Thread thread) const {
    const Point of_block = point_in(grid, thread.block);
    Point at = point_in(block, thread.number);
    for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] += of_block[axis] * sizes_of(block)[axis];
    std::swap(at[0], at[exchanged]);
    Point old_block{};
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (at[axis] >= extent_of(old)[axis]) return std::nullopt;
      old_block[axis] = at[axis] / sizes_of(old.block)[axis];
      at[axis] %= sizes_of(old.block)[axis];
    }
    return Thread{number_in(old.grid, old_block), number_in(old.block, at)};
  }

  // CUDA's limit on a grid's y and z.
  bool can_be_launched() const { return std::max(grid.y, grid.z) <= 65535; }

  std::string launch_text() const { return launch_in_code(grid, block); }

  std::string needs() const {
    const bool has_spare_threads = grid.count() * block.count() > old.grid.count() * old.block.count();
    return fmt::format(
        "The kernel may use threadIdx and blockIdx only in blockIdx * blockDim + threadIdx, with no constant for "
        "blockDim. For any other use, work out their old values from that sum.{}",
        has_spare_threads ? " The new grid has threads to spare, which a check of the bounds must stop." : "");
  }

  const Launch& old;
  Dim3 block;
  Dim3 grid;
  std::size_t exchanged;
};

// The first address that a thread uses in the statement.
std::optional<Address> first_address_of(const Subject& subject, const Statement& statement, Thread thread) {
  const std::shared_ptr<const BlockTrace> block = subject.blocks.read(thread.block);
  const WarpTrace& warp = block->at(thread.number / subject.warp_size());
  for (std::size_t step = 0; step < warp.size(); ++step) {
    if (warp[step].site == statement.number() && warp.has_lane(step, thread.number % subject.warp_size()))
      return warp.address(step, thread.number % subject.warp_size());
  }
  return std::nullopt;
}

// From a thread in the middle of the sampled block to the next thread along an axis, or to its like in the next block.
std::optional<std::int64_t> distance_along(const Subject& subject, const Statement& statement, std::size_t axis,
                                           bool of_blocks) {
  const Launch& launch = subject.launch();
  Point block = point_in(launch.grid, subject.sample_number);
  Point thread = {launch.block.x / 2, launch.block.y / 2, launch.block.z / 2};
  const auto address = [&] {
    return first_address_of(subject, statement, {number_in(launch.grid, block), number_in(launch.block, thread)});
  };
  if (sizes_of(of_blocks ? launch.grid : launch.block)[axis] == 1) return std::nullopt;
  std::uint64_t& moving = (of_blocks ? block : thread)[axis];
  moving = std::max<std::uint64_t>(moving, 1);
  const std::optional<Address> here = address();
  --moving;
  const std::optional<Address> before = address();
  return here && before ? std::optional<std::int64_t>(*here - *before) : std::nullopt;
}

// Whether the addresses follow blockIdx * blockDim + threadIdx, so that a thread does not care which block it is in.
bool follows_place_in_grid(const Subject& subject) {
  for (const Statement& statement : subject.outline.statements()) {
    for (std::size_t axis = 0; axis < 3 && statement.is_global() && statement.stride; ++axis) {
      const auto of_threads = distance_along(subject, statement, axis, false);
      const auto of_blocks = distance_along(subject, statement, axis, true);
      const auto threads = static_cast<std::int64_t>(sizes_of(subject.launch().block)[axis]);
      if (of_threads && of_blocks && *of_blocks != *of_threads * threads) return false;
    }
  }
  return true;
}

std::vector<const Statement*> statements_of(const Subject& subject) {
  std::vector<const Statement*> all;
  for (const Statement& statement : subject.outline.statements()) all.push_back(&statement);
  return all;
}

// Empty if the shape has no fault.
std::string fault_of_shape(const Subject& subject) {
  const Launch& launch = subject.launch();
  const std::uint64_t threads = launch.block.count();
  const std::uint64_t lanes = std::uint64_t{launch.warps_per_block()} * launch.warp_size;
  if (5 * threads <= 4 * lanes) {
    return fmt::format("A block of {} leaves {} of its {} lanes idle.", counted(threads, "thread"), lanes - threads,
                       lanes);
  }
  if (launch.block.x < launch.warp_size && threads > launch.block.x && extent_of(launch)[0] > launch.block.x) {
    return fmt::format("A block is {} wide, so each warp is spread over {} rows of {}.",
                       counted(launch.block.x, "thread"), divide_rounding_up(launch.warp_size, launch.block.x),
                       arrays_of(statements_of(subject)));
  }
  if (launch.warps_per_block() <= 2 && launch.grid.count() > subject.wave(launch)) {
    return fmt::format("A block has only {}, and the GPU starts and holds only so many blocks.",
                       counted(launch.warps_per_block(), "warp"));
  }
  return "";
}

std::vector<Dim3> shapes_for(const Launch& launch) {
  const Point extent = extent_of(launch);
  std::vector<Dim3> shapes = extent[2] > 1   ? std::vector<Dim3>{{32, 4, 2}, {128, 2, 1}}
                             : extent[1] > 1 ? std::vector<Dim3>{{32, 8, 1}, {256, 1, 1}}
                                             : std::vector<Dim3>{{256, 1, 1}};
  std::erase_if(shapes, [&](const Dim3& shape) {
    return shape == launch.block || shape.x >= 2 * extent[0] || shape.y > extent[1] ||
           !Cover(launch, shape).can_be_launched();
  });
  return shapes;
}

// For a kernel that gives each block a job of its own, such as a row.
void propose_stacking(const Subject& subject, const std::string& fault, Proposals& proposals) {
  constexpr std::uint32_t kThreads = 256;
  const Launch& launch = subject.launch();
  const std::uint32_t stacked = std::min(kThreads / launch.block.x, launch.grid.x);
  if (launch.block.count() != launch.block.x || launch.grid.count() != launch.grid.x || stacked < 2) return;
  const Dim3 grid = {static_cast<std::uint32_t>(divide_rounding_up(launch.grid.x, stacked))};
  const Dim3 block = {launch.block.x, stacked};
  const auto origin = [block, blocks = launch.grid.x](Thread thread) -> std::optional<Thread> {
    const Thread old = {thread.block * block.y + thread.number / block.x, thread.number % block.x};
    return old.block < blocks ? std::optional(old) : std::nullopt;
  };
  proposals.push_back(
      {.kind = "block_shape",
       .title = fmt::format("Put {} of today's blocks in each block", stacked),
       .how = fmt::format("{} Launch {}. In the index at {} and everywhere else, write blockIdx.x * {} + "
                          "threadIdx.y for blockIdx.x, and {} for gridDim.x.",
                          fault, launch_in_code(grid, block), place_of(subject.instructions.front().site()), stacked,
                          launch.grid.x),
       .needs = launch.grid.x % stacked == 0
                    ? ""
                    : fmt::format("Threads whose new index is {} or more must return.", launch.grid.x),
       .sites = subject.all_sites(),
       .rebuild = regrouping(subject, grid, block, origin)});
}

void propose_cover(const Subject& subject, const char* kind, std::string title, const std::string& fault, Dim3 shape,
                   Proposals& proposals) {
  const Cover cover(subject.launch(), shape);
  const Site& site = subject.instructions.front().site();
  proposals.push_back(
      {.kind = kind,
       .title = std::move(title),
       .how = fmt::format("{} Launch {}. The index at {} follows the thread's place in the grid, {}.", fault,
                          cover.launch_text(), place_of(site),
                          subject.source.has_constant_for_block_size(site)
                              ? "but the kernel has a constant for the block's size; write blockDim in its place"
                              : "so it stays as it is"),
       .needs = cover.needs(),
       .sites = subject.all_sites(),
       .rivalry = kind,
       .replaces = fixes_of_scattered_lanes(),
       .rebuild = regrouping(subject, cover.grid, shape, cover)});
}

void propose_smaller_blocks(const Subject& subject, Proposals& proposals) {
  constexpr std::uint32_t kThreads = 128;
  const Launch& launch = subject.launch();
  if (2 * launch.grid.count() > subject.config.sm.count || launch.block.count() <= kThreads ||
      !subject.outline.global_loops().empty() || subject.result.limit == Limit::Launch)
    return;
  const std::uint32_t width = std::min(launch.block.x, kThreads);
  const Dim3 shape = {width, std::min(launch.block.y, kThreads / width)};
  propose_cover(subject, "more_blocks", fmt::format("Launch more blocks, of {} threads", shape.count()),
                fmt::format("A block stays on one SM, so {} can use only {} of the {} SMs.",
                            counted(launch.grid.count(), "block"), launch.grid.count(), subject.config.sm.count),
                shape, proposals);
  proposals.back().replaces.clear();
}

Proposal exchanging(const Subject& subject, const Statement& strided, std::size_t axis) {
  const Launch& launch = subject.launch();
  const char other = "xyz"[axis];
  Proposal proposal = {.kind = "remap",
                       .title = fmt::format("Exchange the roles of x and {}", other),
                       .how = fmt::format("The lanes of a warp differ in threadIdx.x, and at {} that moves them from "
                                          "row to row of {}, {} apart. Exchange .x with .{} in every ",
                                          place_of(strided.site()), array_label(*strided.instruction),
                                          counted(std::abs(*strided.stride), "byte"), other),
                       .sites = subject.all_sites(),
                       .replaces = fixes_of_scattered_lanes()};
  proposal.replaces.emplace_back("block_shape");
  const Cover cover(launch, launch.block, axis);
  if (subject.has_lone_threads() && follows_place_in_grid(subject) && cover.can_be_launched()) {
    proposal.how += fmt::format("threadIdx, blockIdx, blockDim and gridDim, and launch {}.", cover.launch_text());
    // With sides of one length, the exchange only gives each thread another name.
    if (cover.block.x != sizes_of(cover.block)[axis]) proposal.needs = cover.needs();
    proposal.rebuild = regrouping(subject, cover.grid, cover.block, cover);
    return proposal;
  }
  Dim3 block = launch.block;
  std::swap(block.x, axis == 1 ? block.y : block.z);
  proposal.how += fmt::format("threadIdx and blockDim, leave blockIdx as it is, and launch blocks of {}.",
                              dimensions_in_code(block));
  proposal.rebuild = regrouping(subject, launch.grid, block, [block, axis, old = launch.block](Thread thread) {
    Point at = point_in(block, thread.number);
    std::swap(at[0], at[axis]);
    return Thread{thread.block, number_in(old, at)};
  });
  return proposal;
}

}  // namespace

void propose_exchange(const Subject& subject, Proposals& proposals) {
  constexpr std::uint32_t kDeepestBlock = 64;
  const Dim3& block = subject.launch().block;
  for (const Statement& statement : subject.outline.statements()) {
    if (!statement.is_global() || !statement.stride ||
        static_cast<Bytes>(std::abs(*statement.stride)) < 2 * kSectorBytes)
      continue;
    for (std::size_t axis = 1; axis < (block.x <= kDeepestBlock ? 3 : 2) && block.x > 1 && !subject.shuffles();
         ++axis) {
      const std::optional<std::int64_t> along = distance_along(subject, statement, axis, false);
      if (along && static_cast<Bytes>(std::abs(*along)) <= statement.width())
        return proposals.push_back(exchanging(subject, statement, axis));
    }
  }
}

void propose_block_shapes(const Subject& subject, Proposals& proposals) {
  if (!subject.has_lone_threads()) return;
  const std::string fault = fault_of_shape(subject);
  const bool is_flat = subject.launch().block.count() == subject.launch().block.x &&
                       subject.launch().grid.count() == subject.launch().grid.x;
  if (!follows_place_in_grid(subject) ||
      (is_flat && subject.source.parts_thread_from_block(subject.instructions.front().site()))) {
    if (!fault.empty()) propose_stacking(subject, fault, proposals);
    return;
  }
  if (fault.empty()) return propose_smaller_blocks(subject, proposals);
  for (const Dim3& shape : shapes_for(subject.launch())) {
    propose_cover(
        subject, "block_shape",
        fmt::format("Use blocks of {} threads in place of {}", format_dim(shape), format_dim(subject.launch().block)),
        fault, shape, proposals);
  }
}

}  // namespace warpline
