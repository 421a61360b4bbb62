#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/model/slice/foresight.h"
#include "sim/model/slice/slice.h"
#include "sim/model/slice/turns.h"

namespace warpline {

// Everything beyond the SMs. Its queues can be served at the same time: each feeds one slice, unless a prefetcher
// reaches from one slice into the others, and then there is one queue.
class MemorySide {
 public:
  explicit MemorySide(const Config& config);

  std::uint32_t queue_count() const { return static_cast<std::uint32_t>(queues_.size()); }

  void follow_flows();
  void forget_producers(Address base, Bytes size);

  // Null if no cache is to use the optimal policy yet. It must last until the next call.
  void use_foresight(Foresight* foresight);

  void start_kernel(Ledger& ledger, bool is_observed, const Allocation& persisting, const Launch& launch = {});

  // Before each window's requests: the records that the kernel's warps have issued.
  void note_progress(std::uint64_t records) {
    if (foresight_ != nullptr) foresight_->start_window(records);
  }

  // Replies to a window's requests, in the order of Turns. Each of `deliveries` is an array with a mailbox for every
  // queue.
  void serve(std::uint32_t queue, std::span<Mailbox* const> deliveries, Window window);
  std::span<const SliceEvent> events(std::uint32_t queue) const { return queues_[queue]->books.events; }

  // How long each queue held the stores of the last window that had any, on average.
  std::span<const Ticks> store_backlogs() const { return store_backlogs_; }

  // Writes back the caches that hold nothing between kernels, and returns when that is done. It leaves new events.
  Ticks flush(Ticks now);

  void finish_kernel(Ledger& ledger, KernelResult& result, Waits& busiest, Waits& waits, Ticks active) const;

  void settle(Ticks now);
  void clear();
  void place(Address base, Bytes size, Placing placing, Ticks now);

  std::uint32_t l2_sets() const { return l2_ < plans_.size() ? maps_[l2_].sets() : 0; }
  void for_each_l2_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit) const;

 private:
  struct alignas(64) Queue {
    Books books;
    Waits waits{};
    Waits unawaited{};                // count nowhere
    std::vector<Mailbox*> mailboxes;  // that have requests in this window
    Turns turns;
    Ticks store_waits = 0;  // in this window
    std::uint64_t stores = 0;
  };

  template <typename Visit>
  void for_each_cache(Visit visit) const;
  void make_prefetchers();
  void serve_turns(std::uint32_t number, std::span<Mailbox* const> mailboxes, Window window, std::size_t first);

  const Config& config_;
  const Slicing slicing_;
  const std::vector<CachePlan> plans_;
  std::vector<CacheMap> maps_;
  std::size_t l2_;  // among the plans; past them if it is off
  Arena arena_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::vector<Ticks> store_backlogs_;
  std::vector<std::unique_ptr<Slice>> slices_;
  std::vector<std::unique_ptr<Prefetcher>> prefetchers_;
  Foresight* foresight_ = nullptr;
};

}  // namespace warpline
