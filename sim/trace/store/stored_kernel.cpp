#include "sim/trace/store/stored_kernel.h"

#include <algorithm>

#include "sim/trace/store/packed_record.h"

namespace warpline {

class StoredKernel::Cursor : public BlockCursor {
 public:
  explicit Cursor(const StoredKernel& kernel) : kernel_(kernel), warps_(kernel.launch_.warps_per_block()) {}

  void start(std::uint64_t block) override {
    block_id_ = kernel_.block_id(block);
    const auto may_hold_block = [&](std::span<const WarpRun> pass) {
      return block_of(pass.front().first) <= block_id_ && block_id_ <= block_of(pass.back().last);
    };
    const auto& passes = kernel_.passes_;
    const std::size_t first_pass = std::ranges::find_if(passes, may_hold_block) - passes.begin();
    end_pass_ = passes.rend() - std::find_if(passes.rbegin(), passes.rend(), may_hold_block);
    for (Warp& warp : warps_) {
      warp.unread = ByteReader();
      warp.next_pass = first_pass;
    }
  }

  bool next(std::uint32_t index, Chunk& chunk) override {
    chunk.clear();
    chunk.records.reserve(Chunk::kFullRecords);
    Warp& warp = warps_[index];
    const LaneMask lanes = first_lanes(kernel_.launch_.warp_size);
    try {
      while (!chunk.full() && (!warp.unread.done() || fetch_piece(warp, warp_key(block_id_, index)))) {
        unpack_record(warp.unread, kernel_.sites_, lanes, chunk);
      }
    } catch (const ParseError& error) {
      if (!kernel_.file_) throw;
      kernel_.file_->fail_at(warp.frame_offset, error.what());
    }
    return !chunk.records.empty();
  }

 private:
  struct Warp {
    ByteReader unread;
    std::size_t next_pass = 0;
    Bytes frame_offset = 0;
    std::string piece;  // a copy, so that a slow warp does not keep a whole frame in memory
  };

  // A block's warps mostly need one frame, and then need not wait for other threads at the cache.
  std::shared_ptr<const Frame> stored_frame(std::uint32_t number) {
    std::shared_ptr<const Frame> frame = number == last_number_ ? last_frame_.lock() : nullptr;
    if (frame) return frame;
    frame = kernel_.file_->frames().get(kernel_.frames_[number].offset, std::span(kernel_.frames_).subspan(number + 1));
    last_number_ = number;
    last_frame_ = frame;
    return frame;
  }

  bool fetch_piece(Warp& warp, WarpKey key) {
    while (warp.unread.done() && warp.next_pass < end_pass_) {
      const std::span<const WarpRun> pass = kernel_.passes_[warp.next_pass++];
      const auto run = std::ranges::lower_bound(pass, key, {}, &WarpRun::last);
      if (run == pass.end() || key < run->first) continue;
      const FramePlace& place = kernel_.frames_[run->frame];
      if (place.resident) {
        warp.unread = ByteReader(place.resident->records_of(key));
      } else {
        warp.frame_offset = place.offset;
        const std::shared_ptr<const Frame> frame = stored_frame(run->frame);
        warp.piece = frame->records_of(key);
        // Otherwise a small file could claim more blocks than could ever be visited.
        if (warp.piece.empty() && !frame->has_block(block_id_))
          reject("a frame lacks block {}, which the index gives it", block_id_);
        warp.unread = ByteReader(warp.piece);
      }
    }
    return !warp.unread.done();
  }

  const StoredKernel& kernel_;
  std::vector<Warp> warps_;
  std::uint64_t block_id_ = 0;
  std::size_t end_pass_ = 0;
  std::uint32_t last_number_ = 0;
  std::weak_ptr<const Frame> last_frame_;
};

StoredKernel::StoredKernel(Launch launch, std::vector<Site> sites, std::vector<WarpRun> runs,
                           std::vector<FramePlace> frames, std::shared_ptr<SectionFile> file)
    : launch_(std::move(launch)),
      sites_(std::move(sites)),
      runs_(std::move(runs)),
      frames_(std::move(frames)),
      file_(std::move(file)) {
  check_launch_shape(launch_);
  for (const WarpRun& run : runs_) {
    if (run.frame >= frames_.size() || run.first > run.last || block_of(run.last) >= launch_.grid.count() ||
        warp_of(run.last) >= launch_.warps_per_block()) {
      reject("the index names block {}, warp {}, which is not in the launch", block_of(run.last), warp_of(run.last));
    }
    if (passes_.empty() || run.first <= passes_.back().back().last) {
      passes_.emplace_back(&run, 1);
    } else {
      passes_.back() = {passes_.back().data(), passes_.back().size() + 1};
    }
  }
  list_blocks();
}

void StoredKernel::list_blocks() {
  std::vector<WarpRun> runs = runs_;
  std::ranges::sort(runs, {}, &WarpRun::first);
  std::uint64_t end = 0;
  for (const WarpRun& run : runs) {
    if (block_ranges_.empty() || block_of(run.first) > end) {
      end = block_of(run.first);
      block_ranges_.push_back({end, block_count_});
    }
    const std::uint64_t new_end = std::max(end, block_of(run.last) + 1);
    block_count_ += new_end - end;
    end = new_end;
  }
}

std::uint64_t StoredKernel::block_id(std::uint64_t block) const {
  const auto range = std::ranges::upper_bound(block_ranges_, block, {}, &BlockRange::blocks_before) - 1;
  return range->first_id + (block - range->blocks_before);
}

std::unique_ptr<BlockCursor> StoredKernel::cursor() const { return std::make_unique<Cursor>(*this); }

}  // namespace warpline
