#include "sim/trace/store/frame_cache.h"

#include <algorithm>
#include <exception>

#include "sim/base/error.h"

namespace warpline {
namespace {

constexpr std::size_t kMostFramesAhead = 16;

}  // namespace

bool FrameCache::is_loading(Bytes offset) const { return std::ranges::count(loading_, offset) > 0; }

std::shared_ptr<const Frame> FrameCache::load(Bytes offset, std::unique_lock<std::mutex>& lock) {
  loading_.push_back(offset);
  lock.unlock();
  std::shared_ptr<const Frame> loaded;
  std::exception_ptr failure;
  try {
    loaded = std::make_shared<const Frame>(load_(offset));
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  loading_.erase(std::ranges::find(loading_, offset));
  if (failure) std::rethrow_exception(failure);
  if (cached_.contains(offset)) return loaded;
  cached_[offset] = recent_.emplace(recent_.begin(), offset, loaded);
  for (memory_ += loaded->memory(); memory_ > budget_; recent_.pop_back()) {
    memory_ -= recent_.back().second->memory();
    cached_.erase(recent_.back().first);
  }
  return loaded;
}

std::shared_ptr<const Frame> FrameCache::get(Bytes offset, std::span<const FramePlace> following) {
  std::unique_lock lock(mutex_);
  for (const FramePlace& later : following.first(std::min(following.size(), kMostFramesAhead))) {
    if (!is_loading(offset) || cached_.contains(offset)) break;
    if (later.resident || is_loading(later.offset) || cached_.contains(later.offset)) continue;
    try {
      load(later.offset, lock);
    } catch (const Error&) {
      break;
    }
  }
  const auto found = cached_.find(offset);
  if (found == cached_.end()) return load(offset, lock);
  recent_.splice(recent_.begin(), recent_, found->second);
  return found->second->second;
}

}  // namespace warpline
