#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/stream/kernel.h"

namespace warpline {

// Orders the warps of a launch: the block's place in the grid, then the warp's in the block.
using WarpKey = std::uint64_t;

constexpr unsigned kWarpKeyBits = 10;
constexpr std::uint32_t kMostWarpsPerBlock = 1U << kWarpKeyBits;
constexpr std::uint64_t kMostBlocks = std::uint64_t{1} << (63 - kWarpKeyBits);
constexpr std::uint16_t kWidestAccess = 256;  // bytes a lane
constexpr Bytes kLargestBulkCopy = 2 * kMiB;

constexpr WarpKey warp_key(std::uint64_t block, std::uint32_t warp) { return block << kWarpKeyBits | warp; }
constexpr std::uint64_t block_of(WarpKey key) { return key >> kWarpKeyBits; }
constexpr std::uint32_t warp_of(WarpKey key) { return key % kMostWarpsPerBlock; }

// Throws ParseError for a shape that is empty or past the limits above.
void check_launch_shape(const Launch& launch);

// Where a block lies in the grid, with x fastest. Throws ParseError if it lies outside.
std::uint64_t block_position(const Dim3& block, const Dim3& grid);

// The unit of compression: one short piece of the records of each of some warps.
struct Frame {
  struct Piece {
    WarpKey key = 0;
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
  };

  std::vector<Piece> pieces;  // by ascending key
  std::string records;

  // Empty if the frame has nothing of this warp.
  std::string_view records_of(WarpKey key) const;
  bool has_block(std::uint64_t block) const;

  Bytes memory() const { return sizeof(Frame) + records.capacity() + pieces.capacity() * sizeof(Piece); }
};

std::string encode_frame(const Frame& frame);
Frame decode_frame(std::string content);  // throws ParseError

// An entry of a kernel's index: the frame may have a piece of each warp from `first` to `last`, and has one of
// every block among them. A warp's pieces follow each other as its runs do.
struct WarpRun {
  WarpKey first = 0;
  WarpKey last = 0;
  std::uint32_t frame = 0;
};

}  // namespace warpline
