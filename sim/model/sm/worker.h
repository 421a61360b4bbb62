#pragma once

#include <span>
#include <utility>
#include <vector>

#include "sim/model/coalescer.h"
#include "sim/model/ledger.h"
#include "sim/model/mailbox.h"
#include "sim/model/shared_banks.h"
#include "sim/model/sm/signal.h"
#include "sim/model/sm/timing_wheel.h"

namespace warpline {

// A block's place that will be free.
struct Offer {
  std::uint64_t cycle = 0;
  std::uint32_t sm = 0;
  std::uint32_t place = 0;  // among its SM's
};

// The requests of SMs with consecutive numbers, in one window.
struct Delivery {
  std::uint32_t first_sm = 0;
  std::uint64_t posted = 0;
  std::vector<Mailbox> mailboxes;  // by queue of the memory side
};

// What one thread lends to each SM that it runs. No result depends on which SMs those are.
struct alignas(64) Worker {
  Worker(const Config& config, std::span<const Ticks> its_store_backlogs)
      : coalescer(config.l1), shared_banks(config.shared), store_backlogs(its_store_backlogs) {}

  void open(Window next) {
    window = next;
    masks_used = deliveries_used = 0;
    delivery = nullptr;
    next_cycle = kNever;
  }

  // The last window's replies stay in it, as another thread may not have collected them yet.
  void start_delivery(std::uint32_t first_sm) {
    if (deliveries_used == deliveries.size()) deliveries.push_back({0, 0, std::vector<Mailbox>(store_backlogs.size())});
    delivery = &deliveries[deliveries_used++];
    delivery->first_sm = first_sm;
    delivery->posted = 0;
    for (Mailbox& mailbox : delivery->mailboxes) mailbox.requests.clear();
  }

  // Room that lasts until the next window. `count` is a power of two, and always the same.
  std::uint32_t* new_masks(std::size_t count) {
    const std::size_t first = std::exchange(masks_used, masks_used + count);
    if (first / kMasksInPage == masks.size()) masks.emplace_back(kMasksInPage);
    return &masks[first / kMasksInPage][first % kMasksInPage];
  }

  static constexpr std::size_t kMasksInPage = 4096;

  Posted uncut;  // the draft of a request that must be cut or placed to fit L2's lines
  Coalescer coalescer;
  SharedBanks shared_banks;
  Tally tally;
  TimingWheel wheel;
  Batch<std::uint32_t> sets;  // in L1, of the lines of the instruction in hand
  Batch<std::uint32_t> due_warps;
  std::vector<std::uint32_t> released_warps;
  Chunk scratch;
  Footprint copy_parts;
  std::span<const Ticks> store_backlogs;  // by queue of the memory side
  std::vector<std::vector<std::uint32_t>> masks;
  std::size_t masks_used = 0;
  Delivery* delivery = nullptr;  // null if the next SM must start one
  std::size_t next_seat = 0;     // that could add to it

  // The engine reads these after every window.
  alignas(64) Window window;
  std::uint64_t next_cycle = kNever;  // at which one of its SMs has work
  std::uint64_t records = 0;          // in this kernel
  std::uint64_t blocks_done = 0;
  std::size_t deliveries_used = 0;
  bool is_in_kernel = false;
  std::vector<Delivery> deliveries;
  std::vector<Offer> offers;
  std::vector<Signal> signals;  // for other SMs
};

}  // namespace warpline
