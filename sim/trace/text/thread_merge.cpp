#include "sim/trace/text/thread_merge.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace warpline {
namespace {

// The threads of one warp, each at its next record.
class ThreadQueues {
 public:
  ThreadQueues(const Kernel& threads, unsigned warp_size) : sites_(threads.sites()), lanes_(warp_size) {}

  void start(BlockCursor& cursor, std::uint32_t first_thread, unsigned count) {
    cursor_ = &cursor;
    first_thread_ = first_thread;
    running_ = first_lanes(count);
    for_each_lane(running_, [&](unsigned lane) { refill(lane); });
  }

  // False once every thread has ended.
  bool take(Record& record, std::vector<Address>& addresses) {
    if (running_ == 0) return false;
    unsigned leader = std::countr_zero(running_);
    for_each_lane(running_, [&](unsigned lane) {
      if (head(lane).site != head(leader).site && rank(head(lane).site) < rank(head(leader).site)) leader = lane;
    });
    record = head(leader);
    record.mask = 0;
    addresses.clear();
    const Kind kind = sites_[record.site].kind;
    for_each_lane(uses_copy_engine(kind) || is_on_object(kind) ? LaneMask{1} << leader : running_, [&](unsigned lane) {
      if (head(lane).site != record.site) return;
      const bool is_idle = has_lanes(kind) && head(lane).mask == 0;
      if (!is_idle) record.mask |= LaneMask{1} << lane;
      if (!is_idle && has_lanes(kind)) addresses.push_back(head(lane).base);
      if (++lanes_[lane].next == lanes_[lane].chunk.records.size()) refill(lane);
    });
    return true;
  }

 private:
  struct Lane {
    Chunk chunk;
    std::size_t next = 0;
  };

  const Record& head(unsigned lane) const { return lanes_[lane].chunk.records[lanes_[lane].next]; }

  std::tuple<bool, bool, std::uint64_t, std::uint32_t> rank(std::uint32_t site) const {
    return {sites_[site].kind == Kind::Exit, sites_[site].kind == Kind::Barrier, sites_[site].pc, site};
  }

  void refill(unsigned lane) {
    lanes_[lane].next = 0;
    if (!cursor_->next(first_thread_ + lane, lanes_[lane].chunk)) running_ &= ~(LaneMask{1} << lane);
  }

  std::span<const Site> sites_;
  std::vector<Lane> lanes_;
  BlockCursor* cursor_ = nullptr;
  std::uint32_t first_thread_ = 0;
  LaneMask running_ = 0;
};

}  // namespace

KernelPtr merge_threads(const Kernel& threads, Launch launch, FrameStore& store) {
  KernelBuilder builder(store);
  for (const Site& site : threads.sites()) builder.add_site(site);
  const auto cursor = threads.cursor();
  const std::uint32_t thread_count = threads.launch().warps_per_block();
  ThreadQueues queues(threads, launch.warp_size);
  Record record;
  std::vector<Address> addresses;
  for (std::uint64_t block = 0; block < threads.block_count(); ++block) {
    cursor->start(block);
    for (std::uint32_t first = 0; first < thread_count; first += launch.warp_size) {
      const WarpKey key = warp_key(threads.block_id(block), first / launch.warp_size);
      queues.start(*cursor, first, std::min(launch.warp_size, thread_count - first));
      while (queues.take(record, addresses)) {
        if (addresses.empty()) {
          builder.add(key, record);
        } else {
          builder.add(key, record, addresses);
        }
      }
    }
  }
  return builder.finish(std::move(launch));
}

}  // namespace warpline
