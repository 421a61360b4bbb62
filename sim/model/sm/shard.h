#pragma once

#include <utility>
#include <vector>

#include "sim/model/coalescer.h"
#include "sim/model/ledger.h"
#include "sim/model/mailbox.h"
#include "sim/model/shared_banks.h"
#include "sim/model/sm/timing_wheel.h"

namespace warpline {

// A block's place that will be free.
struct Offer {
  std::uint64_t cycle = 0;
  std::uint32_t sm = 0;
  std::uint32_t place = 0;  // among its SM's
};

// What a run of SMs share because one thread takes them in turn. No result depends on which SMs those are.
struct alignas(64) Shard {
  Shard(const Config& config, std::uint32_t queues)
      : coalescer(config.l1), shared_banks(config.shared), mailboxes(queues) {}

  void open(Window next) {
    window = next;
    for (Mailbox& mailbox : mailboxes) mailbox.requests.clear();
    masks_used = 0;
    next_cycle = kNever;
  }

  // In this window.
  std::uint64_t posted() const {
    std::uint64_t count = 0;
    for (const Mailbox& mailbox : mailboxes) count += mailbox.requests.size();
    return count;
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
  std::vector<Mailbox> mailboxes;  // by queue of the memory side
  std::vector<std::vector<std::uint32_t>> masks;
  std::size_t masks_used = 0;
  std::vector<Offer> offers;
  Window window;
  std::uint64_t next_cycle = kNever;  // at which one of its SMs has work
  std::uint64_t records = 0;          // in this kernel
  std::uint64_t blocks_done = 0;
};

}  // namespace warpline
