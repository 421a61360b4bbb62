#include "sim/pattern/interpreter/pattern_kernel.h"

#include <algorithm>
#include <bit>

#include "sim/pattern/interpreter/coordinates.h"
#include "sim/pattern/interpreter/warp.h"

namespace warpline::pattern {
namespace {

WarpShape shape_of(const Launch& launch) {
  const Dim3& block = launch.block;
  const std::uint32_t present = std::min<std::uint64_t>(launch.warp_size, block.count());
  const std::uint32_t row = block.x > 1 ? block.x : block.y > 1 ? block.y : block.z;
  WarpShape shape{.lanes = static_cast<unsigned>(round_up(present, kLaneGroup)), .last_column = present - 1};
  if (row < present && std::has_single_bit(row)) {
    shape.row_shift = std::countr_zero(row);
    shape.last_column = row - 1;
    shape.last_row = (present - 1) / row;
  }
  return shape;
}

PatternKernel::ThreadIndex thread_index_of(const Launch& launch, const WarpShape& shape, std::uint32_t warp, int axis) {
  PatternKernel::ThreadIndex index;
  const std::uint32_t first = warp * launch.warp_size;
  const std::uint32_t present = std::min<std::uint64_t>(launch.warp_size, launch.block.count() - first);
  for (unsigned lane = 0; lane < present; ++lane) index.lanes[lane] = coordinates_of(first + lane, launch.block)[axis];
  const auto step_to = [&](unsigned lane) {
    return lane < present ? std::uint64_t{index.lanes[lane]} - index.lanes[0] : 0;
  };
  const Affine guess{index.lanes[0], step_to(1), step_to(1U << shape.row_shift)};
  Registers::Scratch<std::uint32_t> guessed;
  Lanes<std::uint32_t>::expand(shape, guessed.data(), guess);
  if (std::equal(guessed.begin(), guessed.begin() + present, index.lanes.begin())) index.affine = guess;
  return index;
}

Bounds bounds_of(const Array& array, Bytes width) {
  const auto lead = static_cast<std::int64_t>(array.lead);
  if (array.size < width) return {.low = 1, .misaligned = ~std::uint64_t{0}};  // allows nothing
  return {array.base + array.lead, -lead, array.size - width, width - 1};
}

class PatternCursor : public BlockCursor {
 public:
  explicit PatternCursor(const PatternKernel& kernel) : kernel_(kernel) {
    warps_.reserve(kernel.thread_indices.size());
    for (std::uint32_t warp = 0; warp < kernel.thread_indices.size(); ++warp) warps_.emplace_back(kernel, block_, warp);
  }

  void start(std::uint64_t block) override {
    block_ = {.index = coordinates_of(block, kernel_.launch().grid)};
    for (Warp& warp : warps_) warp.start();
  }

  bool next(std::uint32_t warp, Chunk& chunk) override {
    chunk.clear();
    return warps_[warp].run(chunk);
  }

 private:
  const PatternKernel& kernel_;
  BlockState block_;
  std::vector<Warp> warps_;
};

}  // namespace

PatternKernel::PatternKernel(std::shared_ptr<const Module> compiled_module, std::size_t index)
    : module(std::move(compiled_module)),
      compiled(module->kernels[index]),
      code(assemble(*module, compiled)),
      shape(shape_of(compiled.launch)) {
  for (const std::uint64_t bits : code.constants) constants.push_back({{bits}});
  for (std::size_t i = 0; i < compiled.sites.size(); ++i) {
    const Site& site = compiled.sites[i];
    const std::int32_t array = compiled.details[i].array;
    targets.push_back({array < 0 ? Bounds{} : bounds_of(module->arrays[array], site.width), returns_data(site.kind),
                       site.space == Space::Shared, static_cast<std::uint8_t>(site.mixes.size())});
  }
  thread_indices.resize(compiled.launch.warps_per_block());
  for (std::uint32_t warp = 0; warp < thread_indices.size(); ++warp) {
    for (int axis = 0; axis < 3; ++axis)
      thread_indices[warp][axis] = thread_index_of(compiled.launch, shape, warp, axis);
  }
}

std::unique_ptr<BlockCursor> PatternKernel::cursor() const { return std::make_unique<PatternCursor>(*this); }

}  // namespace warpline::pattern
