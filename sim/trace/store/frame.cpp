#include "sim/trace/store/frame.h"

#include <algorithm>

#include "sim/base/binary.h"
#include "sim/stream/clusters.h"
#include "sim/trace/store/packed_record.h"

namespace warpline {
namespace {

constexpr std::uint32_t kLargestPiece = 16 * kKiB;

double product_of(const Dim3& size) { return static_cast<double>(size.x) * size.y * size.z; }

}  // namespace

void check_launch_shape(const Launch& launch) {
  if (launch.warp_size == 0 || launch.warp_size > kMaxLanes) {
    reject("a warp has 1 to {} lanes, not {}", kMaxLanes, launch.warp_size);
  }
  if (product_of(launch.grid) < 1 || product_of(launch.grid) > static_cast<double>(kMostBlocks)) {
    reject("a grid has 1 to 2^53 blocks, not {}x{}x{}", launch.grid.x, launch.grid.y, launch.grid.z);
  }
  if (product_of(launch.block) < 1 || product_of(launch.block) > kMostWarpsPerBlock * launch.warp_size) {
    reject("a block has 1 to {} threads, not {}x{}x{}", kMostWarpsPerBlock * launch.warp_size, launch.block.x,
           launch.block.y, launch.block.z);
  }
  const Dim3 grid = launch.grid, cluster = launch.cluster;
  if (product_of(cluster) < 1 || product_of(cluster) > kLargestCluster || grid.x % cluster.x != 0 ||
      grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    reject("a cluster has 1 to {} blocks and divides its grid of {}x{}x{}, but this one is {}x{}x{}", kLargestCluster,
           grid.x, grid.y, grid.z, cluster.x, cluster.y, cluster.z);
  }
}

std::uint64_t block_position(const Dim3& block, const Dim3& grid) {
  if (block.x >= grid.x || block.y >= grid.y || block.z >= grid.z) {
    reject("block {},{},{} lies outside the grid of {}x{}x{}", block.x, block.y, block.z, grid.x, grid.y, grid.z);
  }
  return number_in(grid, block);
}

std::string_view Frame::records_of(WarpKey key) const {
  const auto piece = std::ranges::lower_bound(pieces, key, {}, &Piece::key);
  if (piece == pieces.end() || piece->key != key) return {};
  return std::string_view(records).substr(piece->begin, piece->size);
}

bool Frame::has_block(std::uint64_t block) const {
  return std::ranges::binary_search(pieces, block, {}, [](const Piece& piece) { return block_of(piece.key); });
}

std::string encode_frame(const Frame& frame) {
  ByteWriter content;
  content.number(frame.pieces.size());
  WarpKey previous = 0;
  for (const Frame::Piece& piece : frame.pieces) {
    content.number(piece.key - previous);
    previous = piece.key;
    content.number(piece.size);
  }
  content.bytes += frame.records;
  to_distances(std::span(content.bytes).last(frame.records.size()));
  return std::move(content.bytes);
}

Frame decode_frame(std::string content) {
  ByteReader bytes(content);
  Frame frame;
  frame.pieces.resize(bytes.number(content.size() / 2));
  WarpKey key = 0;
  std::uint64_t end = 0;
  for (Frame::Piece& piece : frame.pieces) {
    const WarpKey step = bytes.number(~key);
    if (step == 0 && &piece != frame.pieces.data()) reject("a frame lists a warp twice");
    piece = {key += step, static_cast<std::uint32_t>(end), bytes.number<std::uint32_t>(kLargestPiece)};
    end += piece.size;
  }
  if (end != bytes.rest().size()) reject("a frame's pieces do not add up to its size");
  content.erase(0, content.size() - end);
  from_distances(content);
  frame.records = std::move(content);
  return frame;
}

}  // namespace warpline
