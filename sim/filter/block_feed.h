#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/stream/kernel.h"

namespace warpline {

// One block's cursor, with room for each warp's next chunk. One thread reads it, and any other may fill it meanwhile.
// The reader makes what is not ready itself, so what it gets does not depend on when the others come.
class BlockFeed {
 public:
  explicit BlockFeed(const Kernel& kernel) : kernel_(kernel), slots_(kernel.launch().warps_per_block()) {}

  // For the reader. As BlockCursor's, but the work and its errors are put off until next().
  void start(std::uint64_t block);
  bool next(std::uint32_t warp, Chunk& chunk);

  bool is_unread(std::uint64_t block) const { return block_ == block && turns_ == 0; }
  bool wants_filling(std::uint32_t warp) const { return !slots_[warp].ready.load(std::memory_order_relaxed); }

  // For any thread. Never throws: the reader meets a fault where a plain cursor would.
  void fill();

 private:
  enum class Stage : std::uint8_t {
    Unstarted,
    Ahead,
    Spoilt,  // making a chunk early went wrong, and the cursor is no use
    Plain,   // the reader has taken the cursor over
  };

  struct alignas(64) Slot {
    Chunk chunk;
    std::atomic<bool> ready = false;  // while set, the slot is the reader's
    bool is_last = false;
    std::uint64_t chunks_taken = 0;
  };

  void make(std::uint32_t warp);
  void take_over();
  bool note_taken(std::uint32_t warp, const Chunk& chunk);

  const Kernel& kernel_;
  std::vector<Slot> slots_;
  std::uint64_t block_ = ~std::uint64_t{0};
  std::uint64_t turns_ = 0;
  std::vector<std::uint64_t> latest_turn_ = std::vector<std::uint64_t>(slots_.size());

  std::mutex mutex_;  // guards what follows, and the slots that are not ready
  Stage stage_ = Stage::Plain;
  std::unique_ptr<BlockCursor> cursor_;
  Chunk beyond_;
};

}  // namespace warpline
