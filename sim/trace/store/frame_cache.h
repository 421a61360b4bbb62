#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/trace/store/frame.h"

namespace warpline {

// A frame is either in memory or at an offset of the kernel's file.
struct FramePlace {
  Bytes offset = 0;
  std::shared_ptr<const Frame> resident;
};

// The frames of a file that were used last. May be read from several threads.
class FrameCache {
 public:
  using Load = std::function<Frame(Bytes offset)>;

  FrameCache(Load load, Bytes budget) : load_(std::move(load)), budget_(budget) {}

  // Neighbouring blocks run on different threads, so those come to a frame together. While one loads it, the others
  // load those `following` it. A fault in one of these is thrown only when that frame is asked for.
  std::shared_ptr<const Frame> get(Bytes offset, std::span<const FramePlace> following = {});

 private:
  using Cached = std::pair<Bytes, std::shared_ptr<const Frame>>;

  bool is_loading(Bytes offset) const;
  std::shared_ptr<const Frame> load(Bytes offset, std::unique_lock<std::mutex>& lock);

  Load load_;
  Bytes budget_;
  std::mutex mutex_;
  std::list<Cached> recent_;  // the latest first
  std::unordered_map<Bytes, std::list<Cached>::iterator> cached_;
  std::vector<Bytes> loading_;
  Bytes memory_ = 0;
};

}  // namespace warpline
