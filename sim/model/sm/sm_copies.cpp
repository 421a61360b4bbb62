// Sm's bulk and tensor copies, between its warps, its copy engine and its port.
#include <algorithm>

#include "sim/model/sm/sm.h"

namespace warpline {
namespace {

void count_copy(const Copy& copy, Counters& counters) {
  if (copy.site->kind == Kind::BulkSharedCopy) {
    ++counters.remote_requests;
    counters.remote_sectors += copy.sectors;
    return;
  }
  ++(copy.prefetches() ? counters.prefetch_requests : counters.bulk_requests);
  if (copy.loads())
    counters.bulk_load_sectors += Bytes{copy.sectors} * std::max(std::popcount(copy.record.receivers), 1);
  if (copy.stores()) counters.bulk_store_sectors += copy.sectors;
  if (copy.reduces()) counters.bulk_reduction_sectors += copy.sectors;
}

void count_piece(const Copy& copy, const CopyPiece& piece, Account& account) {
  if (piece.use == CopyPiece::Use::Promotion || piece.use == CopyPiece::Use::Blank ||
      copy.site->kind == Kind::BulkSharedCopy)
    return;
  account.lowest = std::min(account.lowest, piece.first);
  account.highest = std::max(account.highest, piece.first + piece.bytes - 1);
  if (copy.prefetches()) return;
  account.counters.bulk_sectors += piece.sectors();
  account.counters.bulk_bytes_used += piece.use == CopyPiece::Use::Data ? piece.bytes : 0;
}

bool is_awaited_by_its_warp(const Copy& copy) { return !copy.record.object() && !copy.prefetches(); }

}  // namespace

void Sm::start_copy(std::uint32_t id, const Record& record) {
  const std::uint32_t place = warps_[id].place;
  const Copy copy{&plan_->kernel.sites()[record.site],  record, warps_[id].chunk.box(record), id, places_[place].block,
                  async_->blocks[place].member.cluster, now_};
  async_->engine.add(copy);
  async_->warps[id].copies_issued += is_awaited_by_its_warp(copy) ? 1 : 0;
  set_async_alarm();
}

bool Sm::awaits_engine(std::uint32_t id, Kind kind, std::uint32_t may_stay_pending) const {
  const AsyncUnits::OfWarp& warp = async_->warps[id];
  const bool needs_all = (kind == Kind::Barrier && warp.copies_issued > warp.copies_committed) ||
                         (kind == Kind::WaitCopies && may_stay_pending == 0);
  if (needs_all) return warp.copies_done < warp.copies_issued;
  return kind == Kind::WaitCopies && warp.copies_done < warp.copy_groups.arrival(std::uint64_t{may_stay_pending} + 1);
}

void Sm::send_burst() {
  const CopyEngine::Burst burst = async_->engine.take_burst(now_);
  const Copy& copy = burst.copy;
  Account& account = worker_->tally.account(copy.record.site, copy.record.base);
  if (burst.is_first) count_copy(copy, account.counters);
  const std::size_t first_ticket = pipeline_.awaited().size();
  Ticks start = burst.start, left = burst.start;
  for (const CopyPiece& piece : burst.pieces) {
    count_piece(copy, piece, account);
    left = std::max(left, pipeline_.send_piece(plan_->operations[copy.record.site], copy, piece, account, now_, start));
    start += async_->engine.request_time();
  }
  worker_->records += burst.pieces.size();
  if (burst.is_first || pipeline_.awaited().size() > first_ticket)
    async_->newest_tickets = {first_ticket, pipeline_.awaited().size()};
  if (burst.is_last && pipeline_.log().is_on) log_copy(copy, burst.start, left);
  // A warp waits for a store only until shared memory has been read.
  if (burst.is_last && !copy.loads() && is_awaited_by_its_warp(copy))
    send_signal({.at = left, .type = Signal::Type::CopyDone, .target = copy.warp, .cluster = copy.cluster},
                warps_[copy.warp].place, 0, 0);
  if (pipeline_.awaited().size() == first_ticket) return land_burst(burst.number, left);
  open_accesses_.add() = {.done = left,
                          .number = burst.number,
                          .last_ticket = static_cast<std::uint32_t>(pipeline_.awaited().size()),
                          .target = OpenAccess::Target::CopyEngine};
}

void Sm::log_copy(const Copy& copy, Ticks start, Ticks done) {
  EventLog& log = pipeline_.log();
  log.add(now_, EventLog::Instruction{copy.block, copy.warp % plan_->warps_per_block, log.chunk.records.size(),
                                      copy.issued, start, std::max(done, copy.done), async_->newest_tickets});
  if (copy.record.layout == Layout::Box) return log.chunk.add_box(copy.record, copy.box);
  log.chunk.records.push_back(copy.record);
}

void Sm::land_burst(std::uint64_t burst, Ticks done) {
  end_ = std::max(end_, done);
  const Copy* copy = async_->engine.land(burst, done);
  if (copy == nullptr) return;
  const std::uint32_t place = warps_[copy->warp].place;
  const std::optional<std::uint32_t> object = copy->record.object();
  const Ticks landed = copy->done + ticks(plan_->config.copy.landing_latency);
  if (object) {
    // A multicast comes to all its receivers at once, and the data of any other copy must cross from this SM.
    send_signal({.at = landed,
                 .target = *object,
                 .bytes = -static_cast<std::int32_t>(copy->bytes()),
                 .sectors = copy->loads() ? copy->sectors : 0,
                 .cluster = copy->cluster},
                place, copy->record.receivers, copy->loads() ? 0 : ticks(plan_->config.shared.remote_latency / 2));
  } else if (copy->loads()) {
    send_signal({.at = landed, .type = Signal::Type::CopyDone, .target = copy->warp, .cluster = copy->cluster}, place,
                0, 0);
  }
}

}  // namespace warpline
