#include "sim/model/sm/pipeline.h"

#include <algorithm>

#include "sim/config/floor_plan.h"
#include "sim/model/sm/split_copies.h"

namespace warpline {
namespace {

// Each SM's local memory lies apart.
constexpr unsigned kLocalSmShift = 40;

Priority priority_of_lines(const Operation& operation) {
  // No-allocate speaks of L1 alone.
  if (operation.priority == Priority::NoAllocate) return Priority::Normal;
  return operation.level == CacheLevel::Uncached ? Priority::EvictFirst : operation.priority;
}

}  // namespace

PipelinePlan::PipelinePlan(const Config& its_config, Bytes l1_size)
    : config(its_config),
      slicing(config),
      l2(config),
      l1(config, l1_size, false),
      request_time(ticks(config.l1.request_interval)),
      line_time(ticks(1 / config.l1.lines_per_cycle)),
      sector_time(ticks(kSectorBytes / config.l1.bytes_per_cycle)),
      shared_latency(ticks(config.shared.latency)),
      remote_latency(ticks(config.shared.remote_latency)),
      remote_sector_time(ticks(kSectorBytes / config.shared.remote_bytes_per_cycle)),
      local_row_bytes(round_up(kLocalWord * config.sm.warp_size, kSectorBytes)),
      local_frame_rows(divide_rounding_up(config.l1.local_frame, kLocalWord)) {
  if (config.readonly.size > 0) read_only.emplace(config, config.readonly.size, true);
}

Pipeline::Pipeline(const PipelinePlan& plan, std::uint32_t sm, Arena& arena)
    : plan_(plan),
      sm_(static_cast<std::uint16_t>(sm)),
      cluster_(static_cast<std::uint16_t>(cluster_of(plan.config, sm))),
      port_(plan.config, plan.slicing, plan.l2, cluster_, plan.l1.landing_lines()),
      log_(port_),
      l1_(plan.l1, sm, port_, log_, arena),
      constants_(plan.config) {
  if (plan.read_only) read_only_.emplace(*plan.read_only, sm, port_, log_, arena);
}

void Pipeline::start_kernel(std::uint32_t warps_per_sm, bool is_observed) {
  port_.restart();
  log_.entries.clear();
  log_.is_on = is_observed;
  l1_.clear();
  if (read_only_) read_only_->clear();
  constants_.restart();
  is_stalled_ = false;
  stage_ = remote_link_ = {};
  waits_ = {};
  transactions_ = sectors_copied_twice_ = 0;
  warps_ = warps_per_sm;
}

void Pipeline::collect() {
  waits_[static_cast<std::size_t>(Limit::L1)] += port_.collect(log_.is_on);
  if (std::exchange(is_stalled_, false)) stage_.free_at = std::max(stage_.free_at, port_.full_until());
}

void Pipeline::start_window(Worker& worker) {
  worker_ = &worker;
  port_.start_window(worker);
  awaited_.clear();
  if (!log_.is_on) return;
  log_.entries.clear();
  log_.chunk.clear();
}

void Pipeline::flush(Ticks now) {
  l1_.flush(own_request(), SideTrip(now, now));
  if (log_.is_on) log_.add(now);
}

void Pipeline::invalidate_l1(Ticks now) {
  l1_.invalidate_global(own_request(), SideTrip(now, now));
  if (log_.is_on) log_.add(now, EventLog::Invalidation{});
}

inline Pipeline::Job Pipeline::job_for(const Operation& operation, const Record& record, std::uint32_t warp,
                                       Account& account, Ticks now) const {
  return {operation,
          account,
          now,
          {.from = {account.id, record.site, sm_, cluster_, operation.l2_fetch, static_cast<std::uint8_t>(warp),
                    priority_of_lines(operation)}}};
}

LocalFrames Pipeline::frames_of(std::uint32_t warp) const {
  const Bytes frame_bytes = plan_.local_frame_rows * plan_.local_row_bytes;
  return {kLocalBase + (Address{sm_} << kLocalSmShift) + warp * frame_bytes, plan_.local_row_bytes,
          plan_.local_frame_rows, warps_ * frame_bytes};
}

Ticks Pipeline::access(const Operation& operation, const Record& record, const Chunk& chunk, std::uint32_t warp,
                       Account& account, Ticks now) {
  Job job = job_for(operation, record, warp, account, now);
  if (operation.space == Space::Shared) return access_shared(job, record, chunk);
  if (operation.space != Space::Global && operation.space != Space::Local) {
    if (operation.space == Space::Remote) return access_remote(job, record, chunk);
    if (operation.space == Space::Constant) return load_constant(job, record, chunk);
    ++account.counters.unmodelled_requests;
    return now + plan_.l1.latency;
  }

  const Coalesced lines = operation.space == Space::Global
                              ? worker_->coalescer.global(record, chunk, operation.width, is_atomic(operation.kind))
                              : worker_->coalescer.local(record, chunk, operation.width, frames_of(warp));
  if (is_atomic(operation.kind)) return atomic(job, lines);
  if (operation.kind == Kind::Store) return store(job, lines);
  return operation.kind == Kind::Prefetch ? prefetch(job, lines) : load(job, lines);
}

[[gnu::noinline]] Ticks Pipeline::copy(const Operation& operation, const Record& from, const Record& to,
                                       const Chunk& chunk, std::uint32_t warp, Account& account, Ticks now) {
  if (operation.width != kSectorBytes / 2 || operation.space != Space::Global || cache_for_load(operation) != nullptr ||
      !can_split_copy(from, to, chunk))
    return access(operation, from, chunk, warp, account, now);
  Job job = job_for(operation, from, warp, account, now);
  const Coalesced lines = worker_->coalescer.global(from, chunk, operation.width, false);
  Footprint& parts = worker_->copy_parts;
  parts = lines.footprint;
  const SharedConfig& shared = plan_.config.shared;
  const std::uint32_t sectors =
      split_copy(from, to, chunk, plan_.l1.line_shift, shared.banks * shared.bank_width, lines.first_line, parts);
  sectors_copied_twice_ += sectors - std::min(sectors, lines.footprint.sectors);
  const Ticks done = for_each_line(job, {parts, lines.first_line}, l1_, [&](Trip& trip, std::uint32_t /*set*/) {
    return l1_.load_past(job.request, trip, false).arrival;
  });
  count_load(job, parts, parts.sectors, 0);
  return done;
}

[[gnu::noinline]] Ticks Pipeline::access_shared(const Job& job, const Record& record, const Chunk& chunk) {
  const Operation& operation = job.operation;
  Counters& counters = job.account.counters;
  if (operation.kind == Kind::Prefetch) {
    ++counters.prefetch_requests;
    return job.now;
  }
  BankCost cost = worker_->shared_banks.cost(record, chunk, operation.width, operation.at_banks);
  if (operation.swaps) cost.passes *= 2;
  const auto count = [&cost](std::uint64_t& requests, std::uint64_t& passes, std::uint64_t& conflicts) {
    ++requests;
    passes += cost.passes;
    conflicts += cost.conflicts;
  };
  if (operation.kind == Kind::Load) {
    count(counters.shared_load_requests, counters.shared_load_passes, counters.shared_load_conflicts);
  } else if (operation.kind == Kind::Store || operation.kind == Kind::AsyncCopy) {
    count(counters.shared_store_requests, counters.shared_store_passes, counters.shared_store_conflicts);
    if (record.continues)
      count(counters.shared_copy_requests, counters.shared_copy_passes, counters.shared_copy_conflicts);
  } else {
    count(counters.shared_atomic_requests, counters.shared_atomic_passes, counters.shared_atomic_conflicts);
  }
  const Ticks time = cost.passes * plan_.request_time;
  return stage_.book(job.now, time) + time - plan_.request_time + plan_.shared_latency;
}

[[gnu::noinline]] void Pipeline::log_transaction(const Job& job, Ticks start, const Waits& waits, Arrival arrival,
                                                 std::size_t first_sent) {
  const LineRequest& request = job.request;
  TransactionEvent event{sm_,
                         request.from.site,
                         request.line << plan_.l1.line_shift,
                         request.sectors,
                         request.kind != AccessKind::Read,
                         Level::L1,
                         false,
                         0,
                         cycles(start)};
  std::ranges::transform(waits, event.waits.begin(), cycles);
  log_.add(job.now, EventLog::Transaction{event, arrival, {first_sent, port_.sent().size()}});
  add_waits(waits_, waits);
}

// One line's trip, which `visit` makes. Returns the known part of its arrival.
template <typename Visit>
[[gnu::always_inline]] inline Ticks Pipeline::transact(const Job& job, Ticks start, Visit visit) {
  Trip trip{job.now, start, &waits_};
  Waits own;
  std::size_t first_sent = 0;
  if (log_.is_on) [[unlikely]] {
    trip.charged = &(own = {});
    first_sent = port_.sent().size();
  }
  const Arrival arrival = visit(trip);
  if (arrival.ticket != kNoTicket) awaited_.add() = arrival.ticket;
  if (log_.is_on) [[unlikely]]
    log_transaction(job, start, own, arrival, first_sent);
  return arrival.time;
}

template <typename Visit>
[[gnu::always_inline]] inline Ticks Pipeline::for_each_line(Job& job, const Coalesced& lines, const L1Cache& cache,
                                                            Visit visit) {
  const Footprint& footprint = lines.footprint;
  const std::uint32_t count = footprint.count;
  const unsigned line_shift = plan_.l1.line_shift;
  const std::uint64_t line_numbers = ~Address{0} >> line_shift;
  const LineAccess* const accesses = footprint.lines.data();
  if (worker_->sets.size() < count) [[unlikely]]
    worker_->sets.resize(count);
  std::uint32_t* const sets = worker_->sets.data();
  LineRequest& request = job.request;
  for (std::uint32_t index = 0; index < count; ++index) {
    sets[index] = cache.set_of((lines.first_line + accesses[index].line) & line_numbers);
    cache.preload(sets[index], request.kind == AccessKind::Write);
  }
  std::array<Ticks, kMostL1Banks> at_banks{};
  const std::uint32_t bank_mask = plan_.l1.banks - 1;
  const Ticks start = std::max(job.now, stage_.free_at);
  Ticks held = 0;
  Ticks done = start;
  for (std::uint32_t index = 0; index < count; ++index) {
    const LineAccess& access = accesses[index];
    request.line = (lines.first_line + access.line) & line_numbers;
    request.bytes = access.bytes.data();
    request.sectors = access.sectors;
    if (request.kind == AccessKind::Write) request.whole = access.whole;
    request.part = static_cast<std::uint8_t>(index);
    Ticks& at_bank = at_banks[sets[index] & bank_mask];
    done = std::max(done, transact(job, start + at_bank, [&](Trip& trip) { return visit(trip, sets[index]); }));
    at_bank += plan_.line_time * plan_.l1.banks;
    held = std::max(held, at_bank);
  }
  transactions_ += count;
  // Tags and data are stages of one pipeline, and the slower sets its pace.
  const Ticks data_time =
      footprint.bank_passes > 0 ? footprint.bank_passes * plan_.request_time : footprint.sectors * plan_.sector_time;
  held = std::max({held, data_time, plan_.request_time});
  stage_.book(job.now, held);
  stage_.free_at = std::max(stage_.free_at, port_.full_until());
  is_stalled_ = port_.is_gated();
  const auto [lowest, highest] = std::minmax(
      {(lines.first_line + footprint.lowest) & line_numbers, (lines.first_line + footprint.highest) & line_numbers});
  job.account.lowest = std::min(job.account.lowest, lowest << line_shift);
  job.account.highest = std::max(job.account.highest, ((highest + 1) << line_shift) - 1);
  return std::max(done, start + held - plan_.request_time + plan_.l1.latency);
}

// Null if the load passes L1 by.
L1Cache* Pipeline::cache_for_load(const Operation& operation) {
  if (operation.priority == Priority::NoAllocate) return nullptr;
  switch (operation.level) {
    case CacheLevel::ReadOnly:
      return read_only_ ? &*read_only_ : &l1_;
    case CacheLevel::L2Only:
    case CacheLevel::Volatile:
    case CacheLevel::Uncached:
      return nullptr;
    case CacheLevel::AllLevels:
      return &l1_;
    default:
      return operation.space == Space::Local || plan_.config.l1.caches_loads ? &l1_ : nullptr;
  }
}

[[gnu::noinline, gnu::flatten]] Ticks Pipeline::load(Job& job, const Coalesced& lines) {
  const Operation& operation = job.operation;
  const Footprint& footprint = lines.footprint;
  L1Cache* cache = cache_for_load(operation);
  std::uint32_t sectors = footprint.sectors;
  std::uint32_t misses = 0;
  const bool wants_fresh = operation.level == CacheLevel::L2Only || operation.level == CacheLevel::Volatile ||
                           operation.level == CacheLevel::Uncached;
  const Ticks done = for_each_line(job, lines, cache != nullptr ? *cache : l1_, [&](Trip& trip, std::uint32_t set) {
    const LoadOutcome outcome = cache != nullptr ? cache->load(job.request, set, trip)
                                : wants_fresh    ? l1_.load_afresh(job.request, set, trip)
                                                 : l1_.load_past(job.request, trip);
    if (outcome.moved != job.request.sectors) sectors += count_sectors(outcome.moved & ~job.request.sectors);
    if (outcome.missing != 0) misses += count_sectors(outcome.missing);
    return outcome.arrival;
  });
  count_load(job, footprint, sectors, sectors - misses);
  return done;
}

inline void Pipeline::count_load(const Job& job, const Footprint& footprint, std::uint32_t sectors,
                                 std::uint32_t hits) {
  Counters& counters = job.account.counters;
  const bool global = job.operation.space == Space::Global;
  ++(global ? counters.load_requests : counters.local_load_requests);
  (global ? counters.load_lines : counters.local_load_lines) += footprint.count;
  (global ? counters.load_sectors : counters.local_load_sectors) += sectors;
  (global ? counters.load_hits : counters.local_load_hits) += hits;
  (global ? counters.load_bytes_asked : counters.local_load_bytes_asked) += footprint.bytes_asked;
  (global ? counters.load_bytes_used : counters.local_load_bytes_used) += footprint.bytes_used;
}

[[gnu::noinline, gnu::flatten]] Ticks Pipeline::store(Job& job, const Coalesced& lines) {
  const Operation& operation = job.operation;
  const Footprint& footprint = lines.footprint;
  const bool global = operation.space == Space::Global;
  L1WritePolicy policy = global ? plan_.config.l1.write_policy : plan_.config.l1.local_write_policy;
  if (operation.level == CacheLevel::Uncached) {
    policy = L1WritePolicy::Evict;
  } else if (operation.priority == Priority::NoAllocate && policy != L1WritePolicy::Evict) {
    policy = L1WritePolicy::Around;
  } else if (operation.level != CacheLevel::Default && operation.level != CacheLevel::AllLevels &&
             policy == L1WritePolicy::Back) {
    // The other operators ask only that the store reaches L2.
    policy = L1WritePolicy::Through;
  }
  std::uint32_t hits = 0;
  job.request.kind = AccessKind::Write;
  const Ticks done = for_each_line(job, lines, l1_, [&](Trip& trip, std::uint32_t set) {
    const StoreOutcome outcome = l1_.store(job.request, set, trip, policy);
    hits += outcome.hit ? count_sectors(job.request.sectors) : 0;
    return outcome.arrival;
  });
  Counters& counters = job.account.counters;
  ++(global ? counters.store_requests : counters.local_store_requests);
  (global ? counters.store_lines : counters.local_store_lines) += footprint.count;
  (global ? counters.store_sectors : counters.local_store_sectors) += footprint.sectors;
  (global ? counters.store_hits : counters.local_store_hits) += hits;
  (global ? counters.store_bytes_asked : counters.local_store_bytes_asked) += footprint.bytes_asked;
  (global ? counters.store_bytes_used : counters.local_store_bytes_used) += footprint.bytes_used;
  return done;
}

[[gnu::noinline]] Ticks Pipeline::atomic(Job& job, const Coalesced& lines) {
  const bool returns = job.operation.kind == Kind::Atomic;
  Counters& counters = job.account.counters;
  ++(returns ? counters.atomic_requests : counters.reduction_requests);
  counters.atomic_bytes_used += lines.footprint.bytes_used;
  job.request.kind = AccessKind::Atomic;
  (returns ? counters.atomic_sectors : counters.reduction_sectors) += lines.footprint.sectors;
  return for_each_line(job, lines, l1_,
                       [&](Trip& trip, std::uint32_t set) { return l1_.atomic(job.request, set, trip, returns); });
}

[[gnu::noinline]] Ticks Pipeline::prefetch(Job& job, const Coalesced& lines) {
  ++job.account.counters.prefetch_requests;
  job.request.purpose = Purpose::Prefetch;
  for_each_line(job, lines, l1_, [&](Trip& trip, std::uint32_t /*set*/) {
    LineRequest whole_line = job.request;
    whole_line.sectors = sectors_of_line(plan_.l1.keys.line_size);
    if (!plan_.config.l1.takes_prefetches || job.operation.level == CacheLevel::L2Only ||
        job.operation.priority == Priority::NoAllocate) {
      port_.send(whole_line, trip, {});
    } else {
      l1_.prefetch(whole_line, trip, true);
    }
    return Arrival{trip.at};
  });
  return job.now;
}

[[gnu::noinline]] Ticks Pipeline::load_constant(const Job& job, const Record& record, const Chunk& chunk) {
  const ConstantCache::Outcome outcome = constants_.load(record.mask, chunk.lane_addresses(record), job.now);
  Counters& counters = job.account.counters;
  ++counters.constant_requests;
  counters.constant_addresses += outcome.addresses;
  counters.constant_misses += outcome.misses;
  return outcome.done;
}

Ticks Pipeline::cross_to_other_sm(std::uint32_t sectors, Ticks now) {
  return remote_link_.book(now, sectors * plan_.remote_sector_time) + sectors * plan_.remote_sector_time;
}

// It takes this SM's link, but not the banks of the other.
[[gnu::noinline]] Ticks Pipeline::access_remote(const Job& job, const Record& record, const Chunk& chunk) {
  const Footprint& footprint = worker_->coalescer.global(record, chunk, job.operation.width, false).footprint;
  ++job.account.counters.remote_requests;
  job.account.counters.remote_sectors += footprint.sectors;
  const Ticks start = stage_.book(job.now, std::max(footprint.count * plan_.line_time, plan_.request_time));
  return std::max(start, cross_to_other_sm(footprint.sectors, job.now)) + plan_.remote_latency;
}

Ticks Pipeline::occupy_banks(Bytes bytes, Ticks now) {
  const SharedConfig& shared = plan_.config.shared;
  const Ticks time = bytes * plan_.request_time / (shared.banks * shared.bank_width);
  return stage_.book(now, time) + time;
}

Ticks Pipeline::send_piece(const Operation& operation, const Copy& copy, const CopyPiece& piece, Account& account,
                           Ticks now, Ticks start) {
  if (copy.site->kind == Kind::BulkSharedCopy) return std::max(start, cross_to_other_sm(piece.sectors(), now));
  const bool prefetches = copy.prefetches() || piece.use == CopyPiece::Use::Promotion;

  Job job = job_for(operation, copy.record, copy.warp, account, now);
  LineRequest& request = job.request;
  request.line = piece.first >> plan_.l1.line_shift;
  request.kind = copy.stores() ? AccessKind::Write : copy.reduces() ? AccessKind::Atomic : AccessKind::Read;
  if (prefetches) request.purpose = Purpose::Prefetch;
  request.is_multicast = copy.is_multicast();
  ByteMasks bytes{};
  request.bytes = bytes.data();
  const Bytes first = piece.first % plan_.l1.keys.line_size, end = first + piece.bytes;
  for (Bytes sector = first / kSectorBytes; sector * kSectorBytes < end; ++sector) {
    const Bytes from = sector * kSectorBytes;
    bytes[sector] = first_lanes(std::min(end - from, kSectorBytes)) & ~first_lanes(first - std::min(first, from));
    request.sectors |= 1U << sector;
    request.whole |= copy.stores() && bytes[sector] == kWholeSector ? 1U << sector : 0;
  }
  // What a multicast delivers beyond its data is read too.
  const SectorMask all = sectors_of_line(plan_.l1.keys.line_size);
  while (copy.is_multicast() && count_sectors(request.sectors) < piece.sectors_delivered(copy) &&
         request.sectors != all) {
    const SectorMask longer = (request.sectors | request.sectors << 1U) & all;
    request.sectors = longer != request.sectors ? longer : request.sectors | request.sectors >> 1U;
  }
  ++transactions_;
  return transact(job, start, [&](Trip& trip) {
    if (copy.loads() && !prefetches)
      trip.wait_until(port_.book_for_copy(piece.sectors_delivered(copy), now), Limit::Crossbar);
    const Ticket ticket = port_.send(request, trip, {.is_awaited = !prefetches});
    return Arrival{trip.at, piece.use == CopyPiece::Use::Promotion ? kNoTicket : ticket};
  });
}

}  // namespace warpline
