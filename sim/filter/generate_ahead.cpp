#include "sim/filter/generate_ahead.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>
#include <utility>

#include "sim/base/parallel.h"
#include "sim/filter/block_feed.h"
#include "sim/filter/wrapped_kernel.h"

namespace warpline {
namespace {

constexpr std::uint64_t kWarpsAhead = 2048;
constexpr std::uint64_t kFewestWarpsToGain = 1024;

// Threads that fill feeds. They get them in batches, because waking a thread costs as much as dozens of chunks.
class Fillers {
 public:
  explicit Fillers(unsigned count) {
    while (threads_.size() < count) {
      threads_.push_back(start_thread([this](const std::stop_token& stop) { work(stop); }));
    }
  }

  void ask(BlockFeed& feed, std::size_t chunks) {
    if (gathered_.empty() || gathered_.back() != &feed) gathered_.push_back(&feed);
    chunks_gathered_ += chunks;
    if (chunks_gathered_ < kChunksOfABatch) return;
    chunks_gathered_ = 0;
    {
      const std::lock_guard lock(mutex_);
      // If the threads fall behind, the reader has done the oldest work itself by now.
      if (batches_.size() == kMostBatches) batches_.pop_front();
      batches_.push_back(std::exchange(gathered_, {}));
    }
    asked_.notify_one();
  }

 private:
  static constexpr std::size_t kChunksOfABatch = 256;
  static constexpr std::size_t kMostBatches = 64;

  void work(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      for (BlockFeed* feed : take_batch(stop)) {
        if (!stop.stop_requested()) feed->fill();
      }
    }
  }

  std::vector<BlockFeed*> take_batch(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!asked_.wait(lock, stop, [this] { return !batches_.empty(); })) return {};
    std::vector<BlockFeed*> batch = std::move(batches_.front());
    batches_.pop_front();
    return batch;
  }

  std::vector<BlockFeed*> gathered_;
  std::size_t chunks_gathered_ = 0;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::deque<std::vector<BlockFeed*>> batches_;
  std::vector<std::jthread> threads_;  // last, so that they end first
};

// The feeds of the blocks that are being read, and of those expected next.
class Feeds {
 public:
  Feeds(const Kernel& kernel, unsigned threads)
      : kernel_(kernel),
        warps_(std::max(kernel.launch().warps_per_block(), 1U)),
        coming_(divide_rounding_up(kWarpsAhead, warps_)),
        fillers_(threads) {}

  // Gives a feed at the start of `block` for one that is done with, or for null. Blocks mostly start in order, so the
  // old feed goes on to a block some way ahead. A wrong guess costs only time.
  BlockFeed* exchange(BlockFeed* done, std::uint64_t block) {
    BlockFeed*& coming = coming_[block % coming_.size()];
    BlockFeed* feed = std::exchange(coming, done);
    if (feed == nullptr) feed = &all_.emplace_back(kernel_);
    if (!feed->is_unread(block)) prepare(*feed, block);
    if (kernel_.block_count() - block > coming_.size()) {
      if (coming == nullptr) coming = &all_.emplace_back(kernel_);
      prepare(*coming, block + coming_.size());
    }
    return feed;
  }

  void refill(BlockFeed& feed) { fillers_.ask(feed, 1); }

 private:
  void prepare(BlockFeed& feed, std::uint64_t block) {
    feed.start(block);
    fillers_.ask(feed, warps_);
  }

  const Kernel& kernel_;
  std::uint32_t warps_;
  std::deque<BlockFeed> all_;
  std::vector<BlockFeed*> coming_;
  Fillers fillers_;
};

class FedCursor : public BlockCursor {
 public:
  explicit FedCursor(Feeds& feeds) : feeds_(feeds) {}

  void start(std::uint64_t block) override { feed_ = feeds_.exchange(feed_, block); }

  bool next(std::uint32_t warp, Chunk& chunk) override {
    if (!feed_->next(warp, chunk)) return false;
    if (feed_->wants_filling(warp)) feeds_.refill(*feed_);
    return true;
  }

 private:
  Feeds& feeds_;
  BlockFeed* feed_ = nullptr;
};

class KernelAhead : public WrappedKernel {
 public:
  KernelAhead(const Kernel& kernel, unsigned threads) : WrappedKernel(kernel), feeds_(kernel, threads) {}

  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<FedCursor>(feeds_); }

 private:
  mutable Feeds feeds_;
};

}  // namespace

std::unique_ptr<Kernel> generated_ahead(const Kernel& kernel, unsigned threads) {
  return std::make_unique<KernelAhead>(kernel, threads);
}

void generate_ahead(RunOptions& options, unsigned threads) {
  options.run_kernel = [threads](Simulator& simulator, const KernelPtr& kernel) {
    const std::uint64_t warps =
        std::min(kernel->block_count(), kFewestWarpsToGain) * kernel->launch().warps_per_block();
    return warps < kFewestWarpsToGain ? simulator.run(*kernel) : simulator.run(*generated_ahead(*kernel, threads));
  };
}

}  // namespace warpline
