// Tiles in shared memory, for a matrix product in which each thread loads its own row and column.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

struct Product {
  const Statement* left = nullptr;  // a row of the result uses the same elements of it
  const Statement* right = nullptr;
  const Statement* result = nullptr;
  const Passage* loop = nullptr;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  std::uint64_t depth = 0;
};

double accesses_of(const Subject& subject, const Statement& statement) {
  double accesses = 0;
  for (const Instruction& one : subject.instructions)
    accesses += subject.outline.statement_at(one.result.index) == &statement ? accesses_by_threads(one) : 0;
  return accesses;
}

// Whether every thread makes as many turns. Those of a triangular product do not.
bool has_one_depth(const Subject& subject, const Statement& operand) {
  for (const std::uint64_t number : {std::uint64_t{0}, subject.sample_number, subject.kernel.block_count() - 1}) {
    const std::shared_ptr<const BlockTrace> block = subject.blocks.read(number);
    for (const WarpTrace& warp : *block) {
      const std::vector<std::uint32_t> runs = subject.outline.runs_in(warp)[subject.outline.index_of(operand)];
      if (!runs.empty() && (runs.size() != operand.runs || warp[runs.front()].mask != warp[runs.back()].mask))
        return false;
    }
  }
  return true;
}

bool has_depth_along_rows(const Statement* operand) { return operand->step == operand->width(); }

std::optional<Product> product_in(const Subject& subject) {
  constexpr double kLeastUses = 16;  // of each element
  const std::vector<const Passage*> loops = subject.outline.global_loops();
  if (loops.size() != 1) return std::nullopt;
  Product product = {.loop = loops.front()};
  for (const Statement& statement : subject.outline.statements()) {
    const bool is_operand = product.loop->has(&statement) && !statement.keeps_its_address();
    if (!statement.is_global() || (statement.writes() && (is_operand || product.result != nullptr)))
      return std::nullopt;
    if (statement.writes()) product.result = &statement;
    if (!is_operand) continue;
    const double bytes = accesses_of(subject, statement) * static_cast<double>(statement.width());
    const Statement*& operand = statement.stride == 0 ? product.left : product.right;
    // A window that slides with the lanes is a convolution.
    if (operand != nullptr || !statement.step || !statement.stride || statement.step == std::abs(*statement.stride) ||
        statement.distinct < 1 || bytes < kLeastUses * static_cast<double>(sampled_span(*statement.instruction))) {
      return std::nullopt;
    }
    operand = &statement;
  }
  if (product.left == nullptr || product.right == nullptr || product.result == nullptr ||
      product.left->runs != product.right->runs || product.left->width() != product.right->width()) {
    return std::nullopt;
  }
  if (!has_one_depth(subject, *product.left)) return std::nullopt;
  // In the new blocks, x goes along the rows of the result.
  if (product.result->stride != product.result->width()) std::swap(product.left, product.right);
  product.depth = product.left->runs;
  const Launch& launch = subject.launch();
  const double outputs = product.result->is_in_loop ? static_cast<double>(launch.grid.count() * launch.block.count())
                                                    : accesses_of(subject, *product.result);
  const std::uint64_t pitch = std::max(*product.left->step, *product.right->step) / product.left->width();
  product.columns = pitch > 1 ? pitch : std::llround(std::sqrt(outputs));
  product.rows = std::llround(outputs / static_cast<double>(product.columns));
  return product;
}

class TiledProduct {
 public:
  TiledProduct(const Subject& subject, const Product& product, std::uint32_t side)
      : blueprint_(subject.kernel),
        of_(product),
        side_(side),
        lanes_(subject.warp_size()),
        width_(product.left->width()) {
    constexpr Bytes kWidestLoad = 16;
    const std::uint32_t site = product.left->number();
    blueprint_.launch.block = {side, side};
    blueprint_.launch.grid = {static_cast<std::uint32_t>(divide_rounding_up(product.columns, side)),
                              static_cast<std::uint32_t>(divide_rounding_up(product.rows, side))};
    at_once_ = has_depth_along_rows(product.left) ? std::max<Bytes>(kWidestLoad / width_, 1) : 1;
    store_ = blueprint_.add_access(site, Kind::Store, Space::Shared, width_);
    load_ = blueprint_.add_access(site, Kind::Load, Space::Shared, width_);
    wide_load_ = blueprint_.add_access(site, Kind::Load, Space::Shared, width_ * at_once_);
    barrier_ = blueprint_.add_barrier(site);
    for (Address& tile : tiles_) tile = blueprint_.add_shared_memory(Bytes{side} * side * width_);
    for (const Statement* statement : product.loop->statements) work_of_turn_ += statement->work.on_data();
    if (work_of_turn_.instructions < 1) work_of_turn_ = Work::on(Pipe::Float, 1);
  }

  KernelPtr operator()() const {
    return rebuilt_kernel(blueprint_, [*this](std::uint64_t block, std::span<WarpWriter> warps) {
      const std::uint64_t across = blueprint_.launch.grid.x;
      for (std::uint32_t warp = 0; warp < warps.size(); ++warp)
        write(block / across * side_, block % across * side_, warp, warps[warp]);
    });
  }

 private:
  void write(std::uint64_t top, std::uint64_t left, std::uint32_t warp, WarpWriter& writer) const {
    // Thread (x, y) accesses element `first + x * along_x + y * along_y`.
    const auto access = [&](std::uint32_t site, Address base, std::uint64_t first, std::uint64_t along_x,
                            std::uint64_t along_y) {
      LaneAddresses addresses;
      for (unsigned lane = 0, thread = warp * lanes_; lane < lanes_; ++lane, ++thread)
        addresses[lane] = base + (first + thread % side_ * along_x + thread / side_ * along_y) * width_;
      writer.access(site, first_lanes(lanes_), addresses);
    };
    const auto base_of = [](const Statement* statement) { return statement->instruction->array.base; };
    writer.compute(Work::indices(20));
    for (std::uint64_t first = 0; first < of_.depth; first += side_) {
      writer.compute(Work::turn_of_loop() + Work::indices(4));
      access(of_.left->number(), base_of(of_.left), top * of_.depth + first, 1, of_.depth);
      access(of_.right->number(), base_of(of_.right), first * of_.columns + left, 1, of_.columns);
      writer.await_all();
      for (const Address tile : tiles_) access(store_, tile, 0, 1, side_);
      writer.barrier(barrier_);
      // The compiler loads several elements of the left row at once, and is some loads ahead of the sums.
      for (std::uint32_t k = 0; k < side_; ++k) {
        if (k % at_once_ == 0) access(wide_load_, tiles_[0], k, 0, side_);
        access(load_, tiles_[1], std::uint64_t{k} * side_, 1, 0);
        if ((k + 1) % kTurnsAhead != 0) continue;
        writer.await_all();
        writer.compute(work_of_turn_ * kTurnsAhead);
      }
      writer.barrier(barrier_);
    }
    writer.compute(Work::indices(3));
    access(of_.result->number(), base_of(of_.result), top * of_.columns + left, 1, of_.columns);
  }

  static constexpr std::uint32_t kTurnsAhead = 8;

  Blueprint blueprint_;
  Product of_;
  std::uint32_t side_;
  unsigned lanes_;
  Bytes width_;
  Bytes at_once_;
  std::uint32_t store_, load_, wide_load_, barrier_;
  std::array<Address, 2> tiles_{};
  Work work_of_turn_;
};

// Each tile lies in shared memory as it does in its array, so that both are read along their rows.
std::vector<std::string> tiles_sketch(const Subject& subject, const Product& product, std::uint32_t side,
                                      bool is_plain) {
  const std::string left = array_in_code(*product.left->instruction);
  const bool is_left_turned = !has_depth_along_rows(product.left);
  const bool is_right_turned = has_depth_along_rows(product.right);
  const char* of_left = is_left_turned ? "left[k][y]" : "left[y][k]";
  const char* of_right = is_right_turned ? "right[x][k]" : "right[k][x]";
  return {fmt::format("__shared__ {0} left[{1}][{1}], right[{1}][{2}];",
                      type_in_code(subject, *product.left->instruction), side, side + (is_right_turned ? 1 : 0)),
          fmt::format("for (int k0 = 0; k0 < depth; k0 += {}) {{", side),
          fmt::format("  left[y][x] = {}[...];  // for {}", left,
                      is_left_turned ? "the block's row x, at k0 + y" : "the block's row y, at k0 + x"),
          fmt::format("  right[y][x] = {}[...];  // for {}", array_in_code(*product.right->instruction),
                      is_right_turned ? "its column y, at k0 + x" : "its column x, at k0 + y"),
          "  __syncthreads();",
          fmt::format("  for (int k = 0; k < {}; ++k)", side),
          is_plain ? fmt::format("    sum += {} * {};", of_left, of_right)
                   : fmt::format("    ...  // as now, with {} and {}", of_left, of_right),
          "  __syncthreads();",
          "}"};
}

bool is_plain_product(const Subject& subject, const Product& product) {
  const std::string line = subject.source.spaced_line(product.left->site());
  const auto multiplies = [&](const Statement* operand) {
    return line.find(fmt::format(" ] * {} [ ", array_in_code(*operand->instruction))) != std::string::npos;
  };
  return line.find(" + = ") != std::string::npos && (multiplies(product.left) || multiplies(product.right));
}

}  // namespace

void propose_product_tiles(const Subject& subject, Proposals& proposals) {
  const std::optional<Product> product = subject.has_lone_threads() ? product_in(subject) : std::nullopt;
  if (!product) return;
  const bool is_plain = is_plain_product(subject, *product);
  for (const std::uint32_t side : subject.launch().block.x == 32 ? std::vector{32U, 16U} : std::vector{16U, 32U}) {
    if (std::min({product->rows, product->columns, product->depth}) < side) continue;
    std::vector<std::string> replaced = fixes_of_scattered_lanes();
    replaced.insert(replaced.end(), {"stage", "widen", "block_shape", "more_blocks"});
    proposals.push_back(
        {.kind = "stage",
         .title = fmt::format("Stage {} in shared tiles of {} by {}",
                              arrays_of(std::array{product->left, product->right}), side, side),
         .how =
             fmt::format("In {0}, each thread loads a whole row and a whole column, and its neighbours load the same "
                         "again. Cover {1} with blocks of {2}, in which threadIdx.x (x below) goes along a row of {1} "
                         "in memory and threadIdx.y (y) picks the row. Let each thread load one element of each tile.",
                         subject.loop_name(*product->loop), array_label(*product->result->instruction),
                         dimensions_in_code({side, side})),
         .sketch = tiles_sketch(subject, *product, side, is_plain),
         .needs =
             fmt::format("Where a size is no multiple of {}, {}, and let no thread return before the barriers.", side,
                         is_plain ? "fill the tiles with zeros past its end"
                                  : "load only what is within bounds, end the inner loop with the depth"),
         .sites = subject.all_sites(),
         .worth = kWorthForWaste,
         .rivalry = "tiles",
         .replaces = replaced,
         .rebuild = TiledProduct(subject, *product, side)});
  }
}

}  // namespace warpline
