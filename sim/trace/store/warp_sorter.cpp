#include "sim/trace/store/warp_sorter.h"

#include <algorithm>

#include "sim/trace/store/packed_record.h"

namespace warpline {
namespace {

constexpr std::size_t kPieceSize = 2 * kKiB;  // every resident warp holds one
constexpr std::size_t kFrameSize = 256 * kKiB;

}  // namespace

void WarpSorter::add(WarpKey key, const Record& record, std::span<const Address> listed) {
  std::array<char, kLargestPackedRecord> packed;
  add_packed(key, {packed.data(), pack_record(record, listed, packed.data())});
}

void WarpSorter::add(WarpKey key, const Chunk& chunk) {
  std::array<char, kPieceSize> packed;
  for (auto record = chunk.records.begin(); record != chunk.records.end();) {
    char* end = packed.data();
    for (; record != chunk.records.end() && end + kLargestPackedRecord <= packed.data() + packed.size(); ++record) {
      end = pack_record(*record, chunk.words(*record), end);
    }
    add_packed(key, {packed.data(), end});
  }
}

void WarpSorter::add_packed(WarpKey key, std::string_view records) {
  if (extents_.empty() || extents_.back().key != key) {
    extents_.push_back({key, static_cast<std::uint32_t>(buffer_.size()), 0});
  }
  extents_.back().end = buffer_.append(records).size();
  if (buffer_.size() + extents_.size() * sizeof(Extent) + kPieceSize >= budget_) flush();
}

std::vector<WarpRun> WarpSorter::finish() {
  flush();
  std::string().swap(buffer_);
  std::vector<Extent>().swap(extents_);
  return std::move(runs_);
}

void WarpSorter::flush() {
  if (!std::ranges::is_sorted(extents_, {}, &Extent::key)) std::ranges::stable_sort(extents_, {}, &Extent::key);
  std::vector<Waiting> warps;
  for (std::uint32_t i = 0; i < extents_.size(); ++i) {
    if (i == 0 || extents_[i].key != extents_[i - 1].key) {
      warps.push_back({static_cast<std::uint32_t>(warps.size()), i, i});
    }
    ++warps.back().end;
  }
  while (!warps.empty()) {
    for (Waiting& warp : warps) {
      take_piece(warp);
      if (frame_.records.size() >= kFrameSize) emit_frame();
    }
    if (!frame_.pieces.empty()) emit_frame();
    std::erase_if(warps, [](const Waiting& warp) { return warp.extent == warp.end; });
  }
  buffer_.clear();
  extents_.clear();
}

void WarpSorter::take_piece(Waiting& warp) {
  const WarpKey key = extents_[warp.extent].key;
  const bool extends_run =
      !frame_.pieces.empty() && warp.rank == last_rank_ + 1 && block_of(key) <= block_of(runs_.back().last) + 1;
  if (!extends_run) runs_.push_back({key, key, frames_emitted_});
  runs_.back().last = key;
  last_rank_ = warp.rank;

  Frame::Piece piece{key, static_cast<std::uint32_t>(frame_.records.size()), 0};
  while (warp.extent < warp.end && piece.size < kPieceSize) {
    Extent& extent = extents_[warp.extent];
    const std::size_t room = kPieceSize - piece.size;
    std::uint32_t end = extent.end - extent.begin <= room ? extent.end : extent.begin;
    while (end < extent.end && end - extent.begin < room) end += packed_size(&buffer_[end]);
    frame_.records.append(buffer_, extent.begin, end - extent.begin);
    piece.size += end - extent.begin;
    extent.begin = end;
    if (end == extent.end) ++warp.extent;
  }
  frame_.pieces.push_back(piece);
}

// A copy has no spare capacity, and leaves this one's for the next frame.
void WarpSorter::emit_frame() {
  emit_(frame_);
  frame_.pieces.clear();
  frame_.records.clear();
  ++frames_emitted_;
}

}  // namespace warpline
