#pragma once

#include <span>
#include <vector>

#include "sim/model/cache_map.h"
#include "sim/model/host_prefetch.h"
#include "sim/model/sm/translations.h"
#include "sim/model/sm/worker.h"

namespace warpline {

// Numbers an SM's requests in the order in which it sends them. Its low 32 bits tell the recent ones apart.
using Ticket = std::uint64_t;
constexpr Ticket kNoTicket = 0;

// When something arrives: at `time`, or with the reply to `ticket` if that is later.
struct Arrival {
  Ticks time = 0;
  Ticket ticket = kNoTicket;
};

// An SM's end of the crossbar: its two links, and its limit on requests in flight. It posts requests for L1's lines,
// cut or placed to fit L2's, and gives a ticket for each.
class Port {
 public:
  // One request in a mailbox. Of tickets it has the low bits, and its own where there is no other.
  struct Sent {
    std::uint32_t ticket = 0;
    std::uint32_t follows = 0;  // it arrives no sooner than this one
    std::uint32_t gate = 0;     // it leaves only when this one is back
    std::uint32_t index = 0;
    std::uint32_t queue = 0;
  };

  struct Options {
    bool is_awaited = true;  // by an instruction
    bool returns_data = false;
    bool takes_line = false;  // of L1, for its data to land in
    Arrival follows;
  };

  // No more reads than `landing_lines` can be in flight to L1.
  Port(const Config& config, const Slicing& slicing, const CacheMap& l2, std::uint32_t cluster,
       std::uint32_t landing_lines);

  void restart();

  // After the last window's replies were collected.
  void start_window(Worker& worker) {
    worker_ = &worker;
    mailboxes_ = worker.delivery->mailboxes.data();
    queue_mask_ = static_cast<std::uint32_t>(worker.store_backlogs.size() - 1);
    sent_.clear();
  }
  Tally& tally() const { return worker_->tally; }

  Ticket send(const LineRequest& request, Trip& trip, const Options& options);

  // The same in two steps, between which the copy can be changed in all but its line.
  LineRequest& draft(const LineRequest& request);
  Ticket send_draft(Trip& trip, const Options& options);

  // Takes the link from L2 for data of the copy engine, and returns when that starts to cross.
  Ticks book_for_copy(std::uint32_t sectors, Ticks now) { return down_.book(now, sectors * copy_sector_time_); }

  // A recent ticket from its low bits. An old one has arrived long since.
  Arrival arrival_of(std::uint32_t low_bits) const {
    const std::uint32_t age = static_cast<std::uint32_t>(next_) - low_bits;
    if (age - 1 >= std::min(next_ - 1, last_slot_ + 1)) return {};
    const Ticket ticket = next_ - age;
    return ticket >= first_open_ ? Arrival{0, ticket} : Arrival{done_of(ticket)};
  }

  // Until then the SM has all the requests in flight that it may. It is later still if a request waits at a gate.
  Ticks full_until() const { return full_until_; }
  bool is_gated() const { return is_gated_; }

  // A full queue beyond the SM holds a store back here. The reply to the one just sent comes too late, so it fares as
  // the latest stores did that any SM sent to its slice.
  Ticks store_backlog() const { return worker_->store_backlogs[sent_.end()[-1].queue]; }

  // Reads the replies to the last window's requests, and returns how long those waited at gates.
  Ticks collect(bool is_observed);
  Ticks done_of(Ticket ticket) const { return done_[ticket & last_slot_] & ~kIsJoined; }

  // The last window's, until `start_window`.
  std::span<const Sent> sent() const { return {sent_.begin(), sent_.end()}; }
  const Witnessed& witnessed(const Sent& sent) const { return mailboxes_[sent.queue].witnessed[sent.index]; }

  void preload() const {
    host_prefetch_all(sent());
    host_prefetch(&done_[first_open_ & last_slot_]);
    host_prefetch(&done_[next_ & last_slot_]);
    host_prefetch(&done_[oldest_ & last_slot_]);
  }
  Ticks busiest() const { return std::max(up_.busy, down_.busy); }

 private:
  // In the lowest bit of a time, which is too fine to matter.
  static constexpr Ticks kIsJoined = 1;

  Ticks& slot_of(Ticket ticket) { return done_[ticket & last_slot_]; }
  Ticket take_room(Trip& trip, std::uint32_t limit);
  void grow();
  Posted& post(std::uint64_t line);
  void stamp(Posted& posted, const Trip& trip, bool is_awaited) const;
  void post_parts(const Trip& trip, bool is_awaited, const Sent& tickets);

  Worker* worker_ = nullptr;
  Mailbox* mailboxes_ = nullptr;
  Slicing slicing_;
  const CacheMap& l2_;
  std::uint32_t side_;
  std::uint16_t crossing_;  // cycles
  std::uint32_t queue_mask_ = 0;
  unsigned l1_shift_;
  unsigned l2_shift_;
  std::uint32_t outstanding_;
  std::uint32_t landing_lines_;
  Ticks request_time_;
  Ticks up_sector_time_;
  Ticks down_sector_time_;
  Ticks copy_sector_time_;
  unsigned page_shift_;  // from a line
  Ticks translation_time_;
  Translations translations_;
  Resource up_;
  Resource down_;
  std::vector<Ticks> done_;  // a ring, by ticket
  Ticket last_slot_ = 0;
  Batch<Sent> sent_;
  Posted* draft_ = nullptr;
  Ticket next_ = 1;
  Ticket first_open_ = 1;  // that has no reply yet
  Ticket oldest_ = 1;      // that still counts against the limit
  Ticket first_needed_ = 1;
  std::uint32_t in_flight_ = 0;
  Ticks full_until_ = 0;
  bool is_gated_ = false;
};

}  // namespace warpline
