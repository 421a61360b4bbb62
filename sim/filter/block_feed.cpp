#include "sim/filter/block_feed.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace warpline {

void BlockFeed::start(std::uint64_t block) {
  const std::lock_guard lock(mutex_);
  block_ = block;
  turns_ = 0;
  stage_ = Stage::Unstarted;
  for (Slot& slot : slots_) {
    slot.ready.store(false, std::memory_order_relaxed);
    slot.chunks_taken = 0;
  }
}

bool BlockFeed::next(std::uint32_t warp, Chunk& chunk) {
  Slot& slot = slots_[warp];
  if (!slot.ready.load(std::memory_order_acquire)) {
    const std::lock_guard lock(mutex_);
    make(warp);
    if (!slot.ready) {
      if (stage_ == Stage::Spoilt) take_over();
      return cursor_->next(warp, chunk) && note_taken(warp, chunk);
    }
  }
  chunk.clear();
  if (!slot.chunk.records.empty()) std::swap(chunk, slot.chunk);
  // After the last chunk the slot stays ready, and empty.
  if (!slot.is_last) slot.ready.store(false, std::memory_order_release);
  return note_taken(warp, chunk);
}

void BlockFeed::fill() {
  const std::lock_guard lock(mutex_);
  for (std::uint32_t warp = 0; warp < slots_.size(); ++warp) make(warp);
}

bool BlockFeed::note_taken(std::uint32_t warp, const Chunk& chunk) {
  ++turns_;
  if (chunk.records.empty()) return false;
  ++slots_[warp].chunks_taken;
  latest_turn_[warp] = turns_;
  return true;
}

void BlockFeed::make(std::uint32_t warp) {
  Slot& slot = slots_[warp];
  if (stage_ > Stage::Ahead || slot.ready.load(std::memory_order_acquire)) return;
  const Stage stage = std::exchange(stage_, Stage::Spoilt);
  try {
    if (!cursor_) cursor_ = kernel_.cursor();
    if (stage == Stage::Unstarted) cursor_->start(block_);
    const bool has_records = cursor_->next(warp, slot.chunk);
    // A chunk with room left nearly always ends its warp. Making sure now saves the reader from asking the cursor.
    slot.is_last = !has_records || !slot.chunk.full();
    if (has_records && slot.is_last && cursor_->next(warp, beyond_)) return;
  } catch (...) {
    return;
  }
  stage_ = Stage::Ahead;
  slot.ready.store(true, std::memory_order_release);
}

// Brings the cursor to where the reader is. Which warp a fault is blamed on can depend on the order in which they end.
void BlockFeed::take_over() {
  stage_ = Stage::Plain;
  for (Slot& slot : slots_) slot.ready = false;
  std::vector<std::uint32_t> warps(slots_.size());
  std::iota(warps.begin(), warps.end(), 0U);
  std::ranges::sort(warps, {}, [this](std::uint32_t warp) { return latest_turn_[warp]; });
  cursor_ = kernel_.cursor();
  cursor_->start(block_);
  for (const std::uint32_t warp : warps) {
    for (std::uint64_t taken = 0; taken < slots_[warp].chunks_taken; ++taken) cursor_->next(warp, beyond_);
  }
}

}  // namespace warpline
