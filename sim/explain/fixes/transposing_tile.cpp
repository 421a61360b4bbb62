// Turns a matrix in shared memory, for a kernel that goes along the rows of one array and down the columns of another.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr std::uint32_t kRowsOfBlock = 8;

// All the accesses of one kind to an array that go the same way. The lanes now go along `x`, and `y` is the other
// index.
struct Stream {
  const Instruction* instruction = nullptr;
  bool is_turned = false;  // x moves it from row to row
  double accesses = 0;
  std::uint32_t tile_load = 0;
  std::uint32_t tile_store = 0;
  Address tile = 0;

  Bytes width() const { return instruction->site().width; }
  bool loads() const { return instruction->site().kind == Kind::Load; }
};

struct Transposition {
  std::vector<Stream> streams;  // the costliest turned one first
  std::uint64_t xs = 0;
  std::uint64_t ys = 0;
  Work work;  // on the data of an element
};

// Whether its samples lie within about as many bytes as it uses, so that the bytes between its lanes are wanted too.
bool is_dense(const Stream& stream) {
  return 1.5 * stream.accesses * static_cast<double>(stream.width()) >=
         static_cast<double>(sampled_span(*stream.instruction));
}

std::optional<Transposition> transposition_in(const Subject& subject) {
  std::map<std::tuple<bool, std::string, Kind>, std::size_t> known;
  Transposition found;
  for (const Instruction& one : subject.instructions) {
    const AccessType type = one.access.type;
    const bool is_turned =
        type == AccessType::Strided && one.access.stride > static_cast<std::int64_t>(kLargestStructure);
    const bool is_straight = type == AccessType::Coalesced || type == AccessType::Misaligned;
    if (one.site().space != Space::Global || one.site().kind > Kind::Store || (!is_turned && !is_straight))
      return std::nullopt;
    const auto [entry, is_new] = known.try_emplace({is_turned, one.array.name, one.site().kind}, found.streams.size());
    if (is_new) found.streams.push_back({&one, is_turned});
    found.streams[entry->second].accesses += accesses_by_threads(one);
  }
  std::ranges::stable_sort(found.streams, std::greater(), &Stream::is_turned);
  const Stream& turned = found.streams.front();
  const auto is_elementwise = [&](const Stream& stream) {
    return std::abs(stream.accesses / turned.accesses - 1) < 0.1;
  };
  if (!turned.is_turned || found.streams.back().is_turned || !std::ranges::all_of(found.streams, is_elementwise) ||
      !is_dense(turned) || std::ranges::all_of(found.streams, &Stream::loads)) {
    return std::nullopt;
  }
  found.ys = static_cast<Bytes>(turned.instruction->access.stride) / turned.width();
  found.xs = std::llround(turned.accesses / static_cast<double>(found.ys));
  for (const Statement& statement : subject.outline.statements()) found.work += statement.work.on_data();
  return found.xs >= subject.warp_size() ? std::optional(found) : std::nullopt;
}

// A block moves a square tile. The turned arrays pass through shared memory, on their way in or out.
class TransposingBlock {
 public:
  TransposingBlock(const Subject& subject, Transposition transposition)
      : blueprint_(subject.kernel), of_(std::move(transposition)), side_(subject.warp_size()) {
    blueprint_.launch.block = {side_, kRowsOfBlock};
    blueprint_.launch.grid = {static_cast<std::uint32_t>(divide_rounding_up(of_.xs, side_)),
                              static_cast<std::uint32_t>(divide_rounding_up(of_.ys, side_))};
    for (Stream& stream : of_.streams) {
      if (!stream.is_turned) continue;
      const std::uint32_t site = stream.instruction->result.index;
      stream.tile_load = blueprint_.add_access(site, Kind::Load, Space::Shared, stream.width());
      stream.tile_store = blueprint_.add_access(site, Kind::Store, Space::Shared, stream.width());
      stream.tile = blueprint_.add_shared_memory(side_ * (side_ + 1) * stream.width());
    }
    barrier_ = blueprint_.add_barrier(of_.streams.front().instruction->result.index);
  }

  const Launch& launch() const { return blueprint_.launch; }

  KernelPtr operator()() const {
    return rebuilt_kernel(blueprint_, [*this](std::uint64_t block, std::span<WarpWriter> warps) {
      const Dim3& grid = blueprint_.launch.grid;
      for (std::uint32_t warp = 0; warp < warps.size(); ++warp)
        write({block % grid.x * side_, block / grid.x * side_, warp}, warps[warp]);
    });
  }

 private:
  struct Place {
    std::uint64_t x, y;  // of the tile's corner
    std::uint32_t warp;
  };
  enum class Side : std::uint8_t { Global, TileRows, TileColumns };

  void write(const Place& place, WarpWriter& writer) const {
    const auto for_streams = [&](bool turned, bool loads, Side side) {
      bool any = false;
      for (const Stream& stream : of_.streams) {
        if (stream.is_turned != turned || stream.loads() != loads) continue;
        any = true;
        for (std::uint32_t row = place.warp; row < side_; row += kRowsOfBlock) move(stream, place, row, side, writer);
      }
      return any;
    };
    writer.compute(Work::indices(12));
    for_streams(true, true, Side::Global);
    for_streams(false, true, Side::Global);
    writer.await_all();
    if (for_streams(true, true, Side::TileRows)) writer.barrier(barrier_);
    for_streams(true, true, Side::TileColumns);
    writer.await_all();
    writer.compute(of_.work * (static_cast<double>(side_) / kRowsOfBlock));
    for_streams(false, false, Side::Global);
    if (for_streams(true, false, Side::TileColumns)) writer.barrier(barrier_);
    for_streams(true, false, Side::TileRows);
    writer.await_all();
    for_streams(true, false, Side::Global);
  }

  void move(const Stream& stream, const Place& place, std::uint32_t row, Side side, WarpWriter& writer) const {
    const auto width = static_cast<std::int64_t>(stream.width());
    if (side != Side::Global) {
      const bool is_row = side == Side::TileRows;
      writer.access(stream.loads() == is_row ? stream.tile_store : stream.tile_load, first_lanes(side_),
                    stream.tile + row * (is_row ? side_ + 1 : 1) * width, (is_row ? 1 : side_ + 1) * width);
      return;
    }
    const auto [line, lines] = stream.is_turned ? std::pair(place.x + row, of_.xs) : std::pair(place.y + row, of_.ys);
    const auto [first, length] = stream.is_turned ? std::pair(place.y, of_.ys) : std::pair(place.x, of_.xs);
    writer.compute(Work::indices(3));
    writer.access(stream.instruction->result.index,
                  line < lines ? first_lanes(std::min<std::uint64_t>(length - first, side_)) : 0,
                  stream.instruction->array.base + (line * length + first) * width, width);
  }

  Blueprint blueprint_;
  Transposition of_;
  std::uint32_t side_;
  std::uint32_t barrier_;
};

std::vector<std::string> tile_sketch(const Subject& subject, const Transposition& transposition) {
  const Stream& turned = transposition.streams.front();
  const std::string array = array_in_code(*turned.instruction);
  const unsigned side = subject.warp_size();
  const std::string each_row = fmt::format("for (int i = threadIdx.y; i < {}; i += {})", side, kRowsOfBlock);
  // Only the kernel's own index knows of offsets, reversals and batches.
  const std::string element = array + "[...]";
  const std::string along_x = "  // x = x0 + threadIdx.x, y = y0 + i";
  const std::string along_y = "  // x = x0 + i, y = y0 + threadIdx.x";
  std::vector<std::string> sketch = {
      fmt::format("__shared__ {} tile[{}][{}];", type_in_code(subject, *turned.instruction), side, side + 1),
      fmt::format("int x0 = blockIdx.x * {0}, y0 = blockIdx.y * {0};", side), each_row};
  if (turned.loads()) {
    sketch.insert(sketch.end(), {fmt::format("  tile[i][threadIdx.x] = {};{}", element, along_y), "__syncthreads();",
                                 each_row, "  ... = tile[threadIdx.x][i];" + along_x});
  } else {
    sketch.insert(sketch.end(), {"  tile[threadIdx.x][i] = ...;" + along_x, "__syncthreads();", each_row,
                                 fmt::format("  {} = tile[i][threadIdx.x];{}", element, along_y)});
  }
  return sketch;
}

}  // namespace

void propose_transposing_tile(const Subject& subject, Proposals& proposals) {
  const std::optional<Transposition> found = subject.has_lone_threads() ? transposition_in(subject) : std::nullopt;
  if (!found) return;
  const Instruction& turned = *found->streams.front().instruction;
  const unsigned side = subject.warp_size();
  const TransposingBlock tiling(subject, *found);
  const Launch& old = subject.launch();
  const bool is_flat = old.grid.z * old.block.z == 1 && found->xs <= std::uint64_t{old.grid.x} * old.block.x &&
                       old.grid.y * old.block.y > 1;
  proposals.push_back(
      {.kind = "stage",
       .title = fmt::format("Turn {} in a shared tile", array_label(turned)),
       .how = fmt::format(
           "At {}, the lanes go along a row of {} but down a column of {}, so one of the two is strided whichever way "
           "they go. Let each block move a tile of {} by {}, along the rows on both sides. Keep the kernel's own "
           "indices, with x and y as the comments give them: x is the index that now moves with the lanes, and runs to "
           "{}; y is the other, and runs to {}.{} Launch a block for each tile, here {}.",
           place_of(turned.site()), array_label(*found->streams.back().instruction), array_label(turned), side, side,
           format_count(found->xs), format_count(found->ys),
           is_flat ? ""
                   : " For a batch of matrices, x counts through them all: divide it by a side to get the matrix, and "
                     "keep the remainder.",
           launch_in_code(tiling.launch().grid, tiling.launch().block)),
       .sketch = tile_sketch(subject, *found),
       .needs =
           fmt::format("Where a side of the matrix is no multiple of {}, check the bounds in each loop, and let no "
                       "thread return before the barrier.",
                       side),
       .array = turned.array.name,
       .sites = subject.all_sites(),
       .worth = kWorthForWaste,
       .replaces = {"swap", "remap", "block_shape", "group"},
       .share_done = subject.cut,
       .rebuild = tiling});
}

}  // namespace warpline
