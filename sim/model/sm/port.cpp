#include "sim/model/sm/port.h"

#include <algorithm>

#include "sim/config/floor_plan.h"

namespace warpline {

Port::Port(const Config& config, const Slicing& slicing, const CacheMap& l2, std::uint32_t cluster, Shard& shard)
    : shard_(shard),
      slicing_(slicing),
      l2_(l2),
      side_(group_of(config, Scope::Partition, cluster)),
      crossing_(static_cast<std::uint16_t>(
          config.l2.on() ? std::min<double>(config.l2.far_latency / 2, Window::kLongest) : 0)),
      queue_mask_(static_cast<std::uint32_t>(shard.mailboxes.size() - 1)),
      l1_shift_(log2_of(config.l1.line_size)),
      l2_shift_(log2_of(config.l2.line_size)),
      outstanding_(config.l1.outstanding),
      request_time_(ticks(config.crossbar.request_interval)),
      up_sector_time_(ticks(kSectorBytes / config.crossbar.write_bytes_per_cycle)),
      down_sector_time_(ticks(kSectorBytes / config.crossbar.read_bytes_per_cycle)) {}

void Port::restart() {
  constexpr std::size_t kFirstRing = 16;
  up_ = down_ = {};
  done_.assign(kFirstRing, 0);
  sent_.clear();
  next_ = first_open_ = oldest_ = first_needed_ = 1;
  in_flight_ = 0;
  full_until_ = 0;
  store_backlogs_ = {};
  is_gated_ = false;
}

void Port::grow() {
  std::vector<Ticks> larger(2 * done_.size());
  for (Ticket ticket = next_ - done_.size(); ticket < next_; ++ticket)
    larger[ticket & (larger.size() - 1)] = slot_of(ticket);
  done_ = std::move(larger);
}

// Returns the request that must come back first, if its time is not yet known.
inline Ticket Port::take_room(Trip& trip) {
  Ticket gate = kNoTicket;
  if (in_flight_ < outstanding_) {
    ++in_flight_;
  } else {
    while ((slot_of(oldest_) & kIsJoined) != 0) ++oldest_;
    if (oldest_ >= first_open_) {
      gate = oldest_;
      is_gated_ = true;
    } else {
      full_until_ = std::max(full_until_, slot_of(oldest_));
    }
    ++oldest_;
  }
  trip.wait_until(full_until_, Limit::L1);
  return gate;
}

[[gnu::always_inline]] inline void Port::post(const LineRequest& request, const Trip& trip, bool is_awaited,
                                              const Sent& sent) {
  const auto slice = static_cast<std::uint16_t>(slicing_.slice_of(request.line));
  const auto queue = static_cast<std::uint16_t>(slice & queue_mask_);
  std::vector<Posted>& requests = shard_.mailboxes[queue].requests;
  sent_.push_back({sent.ticket, sent.follows, sent.gate, 0, sent.store_left, slice, queue,
                   static_cast<std::uint32_t>(requests.size())});
  const auto cycle = static_cast<std::uint16_t>(trip.now / kCycle - shard_.window.start);
  const auto arrival = static_cast<std::uint16_t>(cycle + (l2_.home(request.line, side_) != side_ ? crossing_ : 0));
  Posted& posted = requests.emplace_back();
  posted.request = request;
  posted.at = trip.at;
  posted.cycle = cycle;
  posted.arrival = arrival;
  posted.is_awaited = is_awaited;
  host_prefetch(&posted + 4);
  ++shard_.posted;
}

// For lines of different sizes, and for writes whose bytes must outlast the instruction.
void Port::post_parts(const LineRequest& request, const Trip& trip, bool is_awaited, const Sent& sent) {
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
      std::uint32_t* const bytes = shard_.new_masks(std::size_t{1} << part_shift);
      for_each_lane(part.sectors & ~part.whole,
                    [&](unsigned sector) { bytes[sector] = request.bytes[static_cast<int>(sector) + shift]; });
      part.bytes = bytes;
    }
    post(part, trip, is_awaited, sent);
    left &= ~(shift < 0 ? part.sectors >> -shift : part.sectors << shift);
  }
}

Ticket Port::send(const LineRequest& request, Trip& trip, const Options& options) {
  const unsigned count = count_sectors(request.sectors & ~request.merged);
  const bool is_read = request.kind == AccessKind::Read;
  Counters& counters = shard_.tally.counters_of(request.account);
  if (request.purpose == Purpose::Demand) (is_read ? counters.l1_fill_sectors : counters.l1_write_sectors) += count;
  Sent sent{next_, options.follows.ticket, request.is_joined ? kNoTicket : take_room(trip)};
  trip.pass(up_, std::max(is_read ? 0 : count * up_sector_time_, request.is_joined ? 0 : request_time_),
            Limit::Crossbar);
  if (options.returns_data) trip.pass(down_, count * down_sector_time_, Limit::Crossbar);

  if (request.kind == AccessKind::Write) sent.store_left = trip.at;
  if (next_ - first_needed_ >= done_.size()) grow();
  slot_of(next_) = (options.follows.time & ~kIsJoined) | (request.is_joined ? kIsJoined : 0);
  if (l1_shift_ != l2_shift_ || (request.kind == AccessKind::Write && request.whole != request.sectors)) {
    post_parts(request, trip, options.is_awaited, sent);
  } else {
    post(request, trip, options.is_awaited, sent);
  }
  return next_++;
}

Ticks Port::collect() {
  Ticks all_held = 0;
  Ticks opens = 0;
  std::array<Ticks, Slicing::kMost> backlogs{};
  std::array<std::uint32_t, Slicing::kMost> stores{};
  for (Sent& sent : sent_) {
    const Reply& reply = shard_.mailboxes[sent.queue].replies[sent.index];
    if (sent.gate != kNoTicket) opens = std::max(opens, done_of(sent.gate));
    sent.held = opens - std::min(opens, reply.at);
    all_held += sent.held;
    if (sent.store_left != 0) {
      backlogs[sent.slice] += reply.at - sent.store_left;
      ++stores[sent.slice];
    }
    const Ticks done = std::max(reply.done + sent.held, sent.follows != kNoTicket ? done_of(sent.follows) : 0);
    Ticks& slot = slot_of(sent.ticket);
    slot = std::max(slot, (done & ~kIsJoined) | (slot & kIsJoined));
  }
  full_until_ = std::max(full_until_, opens);
  for (std::size_t slice = 0; slice < stores.size(); ++slice) {
    if (stores[slice] > 0) store_backlogs_[slice] = backlogs[slice] / stores[slice];
  }
  is_gated_ = false;
  first_open_ = next_;
  first_needed_ = oldest_;
  return all_held;
}

}  // namespace warpline
