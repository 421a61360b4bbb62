#include "sim/model/sm/port.h"

#include <algorithm>

#include "sim/config/floor_plan.h"

namespace warpline {

Port::Port(const Config& config, const Slicing& slicing, const CacheMap& l2, std::uint32_t cluster,
           std::uint32_t landing_lines)
    : slicing_(slicing),
      l2_(l2),
      side_(group_of(config, Scope::Partition, cluster)),
      crossing_(static_cast<std::uint16_t>(config.l2.on() && config.l2.partitions > 1
                                               ? std::min<double>(config.l2.far_latency / 2, Window::kLongest)
                                               : 0)),
      l1_shift_(log2_of(config.l1.line_size)),
      l2_shift_(log2_of(config.l2.line_size)),
      outstanding_(config.l1.outstanding),
      landing_lines_(std::clamp(landing_lines, 1U, outstanding_)),
      request_time_(ticks(config.crossbar.request_interval)),
      up_sector_time_(ticks(kSectorBytes / config.crossbar.write_bytes_per_cycle)),
      down_sector_time_(ticks(kSectorBytes / config.crossbar.read_bytes_per_cycle)),
      copy_sector_time_(ticks(kSectorBytes / config.copy.bytes_per_cycle)),
      page_shift_(log2_of(config.tlb.reach) - l1_shift_),
      translation_time_(ticks(config.tlb.miss_interval)),
      translations_(config.tlb.entries) {}

void Port::restart() {
  constexpr std::size_t kFirstRing = 16;
  up_ = down_ = {};
  translations_.clear();
  done_.assign(kFirstRing, 0);
  last_slot_ = kFirstRing - 1;
  sent_.clear();
  next_ = first_open_ = oldest_ = first_needed_ = 1;
  in_flight_ = 0;
  full_until_ = 0;
  is_gated_ = false;
}

[[gnu::noinline]] void Port::grow() {
  std::vector<Ticks> larger(2 * done_.size());
  for (Ticket ticket = next_ - done_.size(); ticket < next_; ++ticket)
    larger[ticket & (larger.size() - 1)] = slot_of(ticket);
  done_ = std::move(larger);
  last_slot_ = done_.size() - 1;
}

// Returns the request that must come back first, if its time is not yet known, and else the next ticket.
inline Ticket Port::take_room(Trip& trip, std::uint32_t limit) {
  Ticket gate = next_;
  for (++in_flight_; in_flight_ > limit; --in_flight_) {
    while ((slot_of(oldest_) & kIsJoined) != 0) ++oldest_;
    if (oldest_ >= first_open_) {
      gate = oldest_;
      is_gated_ = true;
    } else {
      full_until_ = std::max(full_until_, slot_of(oldest_));
    }
    host_prefetch(&slot_of(++oldest_ + kHostLine / sizeof(Ticks)));
  }
  trip.wait_until(full_until_, Limit::L1);
  return gate;
}

// Takes a place in the mailbox of one of L2's lines.
inline Posted& Port::post(std::uint64_t line) {
  const std::uint32_t queue = slicing_.slice_of(line) & queue_mask_;
  Batch<Posted>& requests = mailboxes_[queue].requests;
  Sent& sent = sent_.add();
  sent.index = static_cast<std::uint32_t>(requests.size());
  sent.queue = queue;
  Posted& posted = requests.add();
  host_prefetch_ahead(&posted, 4);
  return posted;
}

inline void Port::stamp(Posted& posted, const Trip& trip, bool is_awaited) const {
  const auto cycle = static_cast<std::uint16_t>(trip.now / kCycle - worker_->window.start);
  posted.at = trip.at;
  posted.cycle = cycle;
  posted.arrival = static_cast<std::uint16_t>(cycle + (l2_.home(posted.request.line, side_) ^ side_) * crossing_);
  posted.is_awaited = is_awaited;
}

// For lines of different sizes.
[[gnu::noinline]] void Port::post_parts(const Trip& trip, bool is_awaited, const Sent& tickets) {
  const LineRequest& request = draft_->request;
  const std::uint64_t first_sector = request.line << (l1_shift_ - kSectorShift);
  const unsigned part_shift = l2_shift_ - kSectorShift;
  for (unsigned left = request.sectors; left != 0;) {
    LineRequest part = request;
    part.line = (first_sector + std::countr_zero(left)) >> part_shift;
    const auto shift =
        static_cast<int>((part.line << part_shift) - first_sector);  // how far right the sectors' numbers move
    const auto moved = [&](unsigned mask) -> SectorMask {
      return (shift < 0 ? mask << -shift : mask >> shift) & sectors_of_line(Bytes{1} << l2_shift_);
    };
    part.sectors = moved(request.sectors);
    part.whole = moved(request.whole);
    part.merged = moved(request.merged);
    if (request.kind == AccessKind::Write && part.whole != part.sectors) {
      std::uint32_t* const bytes = worker_->new_masks(std::size_t{1} << part_shift);
      for_each_lane(part.sectors & ~part.whole,
                    [&](unsigned sector) { bytes[sector] = request.bytes[static_cast<int>(sector) + shift]; });
      part.bytes = bytes;
    }
    Posted& posted = post(part.line);
    posted.request = part;
    stamp(posted, trip, is_awaited);
    Sent& sent = sent_.end()[-1];
    sent = {tickets.ticket, tickets.follows, tickets.gate, sent.index, sent.queue};
    left &= ~(shift < 0 ? part.sectors >> -shift : part.sectors << shift);
  }
}

LineRequest& Port::draft(const LineRequest& request) {
  draft_ = l1_shift_ == l2_shift_ ? &post(request.line) : &worker_->uncut;
  return draft_->request = request;
}

Ticket Port::send_draft(Trip& trip, const Options& options) {
  Posted& posted = *draft_;
  LineRequest& request = posted.request;
  const unsigned count = count_sectors(request.sectors & ~request.merged);
  const bool is_read = request.kind == AccessKind::Read;
  const bool is_write = request.kind == AccessKind::Write;
  const bool is_joined = request.is_joined;
  Counters& counters = worker_->tally.counters_of(request.from.account);
  if (request.purpose == Purpose::Demand) (is_read ? counters.l1_fill_sectors : counters.l1_write_sectors) += count;
  const Ticket ticket = next_;
  const Ticket gate = is_joined ? ticket : take_room(trip, options.takes_line ? landing_lines_ : outstanding_);
  if (translations_.displaces_another(request.line >> page_shift_)) [[unlikely]]
    up_.book(trip.now, translation_time_);
  trip.pass(up_, (is_joined ? 0 : request_time_) + (is_read ? 0 : count * up_sector_time_), Limit::Crossbar);
  if (options.returns_data) trip.pass(down_, count * down_sector_time_, Limit::Crossbar);

  if (ticket - first_needed_ > last_slot_) [[unlikely]]
    grow();
  slot_of(ticket) = (options.follows.time & ~kIsJoined) | (is_joined ? kIsJoined : 0);
  next_ = ticket + 1;
  const auto note_tickets = [&](Sent& sent) {
    sent.ticket = static_cast<std::uint32_t>(ticket);
    sent.follows = static_cast<std::uint32_t>(options.follows.ticket != kNoTicket ? options.follows.ticket : ticket);
    sent.gate = static_cast<std::uint32_t>(gate);
  };
  if (l1_shift_ != l2_shift_) [[unlikely]] {
    Sent tickets;
    note_tickets(tickets);
    post_parts(trip, options.is_awaited, tickets);
    return ticket;
  }
  note_tickets(sent_.end()[-1]);
  stamp(posted, trip, options.is_awaited);
  if (is_write && request.whole != request.sectors) {
    // Its bytes must outlast the instruction.
    const std::uint32_t* const bytes = request.bytes;
    std::uint32_t* const kept = worker_->new_masks(std::size_t{1} << (l2_shift_ - kSectorShift));
    for_each_lane(request.sectors & ~request.whole, [&](unsigned sector) { kept[sector] = bytes[sector]; });
    request.bytes = kept;
  }
  return ticket;
}

[[gnu::noinline, gnu::flatten]] Ticket Port::send(const LineRequest& request, Trip& trip, const Options& options) {
  draft(request);
  return send_draft(trip, options);
}

Ticks Port::collect(bool is_observed) {
  Ticks all_held = 0;
  Ticks opens = 0;
  Mailbox* const mailboxes = mailboxes_;
  for (const Sent& sent : sent_) {
    Mailbox& mailbox = mailboxes[sent.queue];
    const Reply reply = mailbox.replies[sent.index];
    host_prefetch_ahead(&mailbox.replies[sent.index], 8);
    if (sent.gate != sent.ticket) opens = std::max(opens, done_of(sent.gate));
    const Ticks held = opens - std::min(opens, reply.at);
    all_held += held;
    if (is_observed) mailbox.witnessed[sent.index].waits[static_cast<std::size_t>(Limit::L1)] += held;
    const Ticks done = std::max(reply.done + held, done_of(sent.follows));
    Ticks& slot = slot_of(sent.ticket);
    slot = std::max(slot, (done & ~kIsJoined) | (slot & kIsJoined));
  }
  full_until_ = std::max(full_until_, opens);
  is_gated_ = false;
  first_open_ = next_;
  first_needed_ = oldest_;
  return all_held;
}

}  // namespace warpline
