#include "sim/model/memory_system.h"

#include <algorithm>

#include "sim/base/error.h"

namespace warpline {
namespace {

// Each SM's local memory lies apart.
constexpr unsigned kLocalSmShift = 40;

// No GPU's shared memory holds more than this.
constexpr Bytes kLargestBulkCopy = 16 * kMiB;

// From this many lines on, asking the host for their tags ahead of time pays.
constexpr std::uint32_t kPreloadFrom = 3;

L1Config read_only_config(const Config& config) {
  L1Config cache = config.l1;
  cache.ways = config.readonly.ways;
  cache.latency = config.readonly.latency;
  cache.sector_size = kSectorBytes;
  cache.set_index = Indexing::Rotate;
  cache.pooled_data = false;
  return cache;
}

}  // namespace

MemorySystem::MemorySystem(const Config& config, Ledger& ledger, const Observers& observers)
    : config_(config),
      ledger_(ledger),
      observers_(observers),
      l2_(config, ledger, observers),
      crossbar_(config, l2_),
      coalescer_(config.l1),
      shared_banks_(config.shared),
      pipelines_(config.sm.count),
      preloader_(config, crossbar_, l2_),
      line_shift_(log2_of(config.l1.line_size)),
      request_time_(ticks(config.l1.request_interval)),
      line_time_(ticks(1 / config.l1.lines_per_cycle)),
      sector_time_(ticks(kSectorBytes / config.l1.bytes_per_cycle)),
      l1_latency_(ticks(config.l1.latency)),
      shared_latency_(ticks(config.shared.latency)),
      local_warp_bytes_(round_up(Bytes{4} * config.sm.warp_size, kSectorBytes)) {
  if (config.readonly.size > 0) {
    read_only_.emplace(config, read_only_config(config), config.readonly.size, true, crossbar_, ledger, observers);
  }
}

void MemorySystem::start_kernel(const Occupancy& occupancy) {
  if (l1_ && l1_->size() == occupancy.l1_size) {
    l1_->clear();
  } else {
    l1_.emplace(config_, config_.l1, occupancy.l1_size, false, crossbar_, ledger_, observers_);
  }
  if (read_only_) read_only_->clear();
  preloader_.clear();
  l2_.restart();
  crossbar_.restart();
  std::ranges::fill(pipelines_, Resource{});
  trip_ = {};
  transactions_ = 0;
  local_row_bytes_ = local_warp_bytes_ * occupancy.warps_per_sm;
}

Ticks MemorySystem::drain(Ticks now) {
  trip_.now = trip_.at = now;
  return std::max(now, l1_->flush(trip_));
}

void MemorySystem::invalidate_l1(std::uint32_t sm, Ticks now) {
  trip_.now = trip_.at = now;
  trip_.sm = sm;
  l1_->invalidate_global(trip_);
  for (Observer* observer : observers_) observer->l1_invalidated(sm);
}

void MemorySystem::settle(Ticks now) {
  if (l1_) l1_->settle(now);
  if (read_only_) read_only_->settle(now);
  l2_.settle(now);
}

void MemorySystem::summarize(KernelResult& result, std::array<Ticks, kResources>& busiest) const {
  l2_.summarize(result, busiest);
  busiest[static_cast<std::size_t>(Limit::Crossbar)] = crossbar_.busiest();
  busiest[static_cast<std::size_t>(Limit::L1)] = std::ranges::max(pipelines_, {}, &Resource::busy).busy;
  for (std::size_t resource = 0; resource < kResources && transactions_ > 0; ++resource) {
    result.mean_wait[resource] += cycles(trip_.waits[resource]) / static_cast<double>(transactions_);
  }
}

Ticks MemorySystem::access(const Operation& operation, const Record& record, const Chunk& chunk, Requester who,
                           Account& account, Ticks now) {
  trip_.now = now;
  trip_.account = &account;
  trip_.sm = who.sm;
  if (is_bulk(operation.kind)) return access_bulk(operation, record);
  if (operation.space == Space::Shared) return access_shared(operation, record, chunk);
  if (operation.space != Space::Global && operation.space != Space::Local) {
    ++(operation.space == Space::Constant ? account.counters.constant_requests : account.counters.unmodelled_requests);
    return now + l1_latency_;
  }

  trip_.priority = operation.level == CacheLevel::Uncached ? Priority::EvictFirst : operation.priority;
  // No-allocate speaks of L1 alone.
  if (operation.priority == Priority::NoAllocate) trip_.priority = Priority::Normal;
  trip_.fetch_size = operation.l2_fetch;
  const bool is_atomic = operation.kind == Kind::Atomic || operation.kind == Kind::Reduction;
  const Coalesced request =
      operation.space == Space::Global
          ? coalescer_.global(record, chunk, operation.width, is_atomic)
          : coalescer_.local(record, chunk, operation.width,
                             kLocalBase + (Address{who.sm} << kLocalSmShift) + who.slot * local_warp_bytes_,
                             local_row_bytes_);
  if (is_atomic) return atomic(operation, request);
  if (operation.kind == Kind::Store) return store(operation, request);
  if (operation.kind == Kind::Prefetch) return prefetch(operation, request);
  return load(operation, request, (std::uint64_t{record.site} << 32U | who.sm << 8U | who.slot) << 8U);
}

Ticks MemorySystem::access_shared(const Operation& operation, const Record& record, const Chunk& chunk) {
  Counters& counters = trip_.counters();
  if (operation.kind == Kind::Prefetch) {
    ++counters.prefetch_requests;
    return trip_.now;
  }
  const BankCost cost = shared_banks_.cost(record, chunk, operation.width, operation.kind);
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
  const Ticks time = cost.passes * request_time_;
  return pipelines_[trip_.sm].book(trip_.now, time) + time - request_time_ + shared_latency_;
}

void MemorySystem::report(std::uint64_t line, SectorMask sectors, bool write, Ticks start,
                          const std::array<Ticks, kResources>& waits_before, Ticks done) const {
  TransactionEvent event = {trip_.sm,        trip_.account->site,  line << line_shift_, sectors,       write,
                            trip_.served_by, trip_.crossed_fabric, trip_.bank,          cycles(start), {},
                            cycles(done)};
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    event.waits[resource] = cycles(trip_.waits[resource] - waits_before[resource]);
  }
  for (Observer* observer : observers_) observer->transaction(event);
}

template <typename Visit>
Ticks MemorySystem::for_each_line(const Coalesced& request, bool write, Visit visit) {
  const Footprint& footprint = request.footprint;
  const std::uint64_t line_numbers = ~Address{0} >> line_shift_;
  if (footprint.count >= kPreloadFrom) {
    for (std::uint32_t index = 0; index < footprint.count; ++index) {
      expect(trip_.sm, (request.first_line + footprint.lines[index].line) << line_shift_, write);
    }
    preload();
  }
  Resource& pipeline = pipelines_[trip_.sm];
  const Ticks start = std::max(trip_.now, pipeline.free_at);
  Ticks held = 0;
  std::uint32_t sectors = 0;
  Ticks done = start;
  std::uint64_t lowest = line_numbers;
  std::uint64_t highest = 0;
  std::array<Ticks, kResources> waits_before;
  for (std::uint32_t index = 0; index < footprint.count; ++index) {
    const LineAccess& access = footprint.lines[index];
    const std::uint64_t line = (request.first_line + access.line) & line_numbers;
    lowest = std::min(lowest, line);
    highest = std::max(highest, line);
    trip_.at = start + held;
    trip_.served_by = Level::L1;
    trip_.crossed_fabric = false;
    if (!observers_.empty()) waits_before = trip_.waits;
    const Ticks line_done = visit(line, index);
    if (!observers_.empty()) report(line, access.sectors, write, start + held, waits_before, line_done);
    done = std::max(done, line_done);
    held += line_time_;
    sectors += count_sectors(access.sectors);
  }
  // Tags and data are stages of one pipeline, and the slower sets its pace.
  const Ticks data_time = footprint.bank_passes > 0 ? footprint.bank_passes * request_time_ : sectors * sector_time_;
  held = std::max({held, data_time, request_time_});
  done = std::max(done, start + held - request_time_ + l1_latency_);
  pipeline.book(trip_.now, held);
  pipeline.free_at = std::max(pipeline.free_at, crossbar_.full_until(trip_.sm));
  transactions_ += footprint.count;
  Account& account = *trip_.account;
  account.lowest = std::min(account.lowest, lowest << line_shift_);
  account.highest = std::max(account.highest, ((highest + 1) << line_shift_) - 1);
  return done;
}

// Null if the load passes L1 by.
L1Cache* MemorySystem::cache_for_load(const Operation& operation) {
  if (operation.priority == Priority::NoAllocate) return nullptr;
  switch (operation.level) {
    case CacheLevel::ReadOnly:
      return read_only_ ? &*read_only_ : &*l1_;
    case CacheLevel::L2Only:
    case CacheLevel::Volatile:
    case CacheLevel::Uncached:
      return nullptr;
    case CacheLevel::AllLevels:
      return &*l1_;
    default:
      return operation.space == Space::Local || config_.l1.caches_loads ? &*l1_ : nullptr;
  }
}

Ticks MemorySystem::load(const Operation& operation, const Coalesced& request, std::uint64_t stream) {
  const Footprint& footprint = request.footprint;
  L1Cache* cache = cache_for_load(operation);
  std::uint32_t sectors = 0;
  std::uint32_t misses = 0;
  const Ticks done = for_each_line(request, false, [&](std::uint64_t line, std::uint32_t index) {
    const SectorMask wanted = footprint.lines[index].sectors;
    const LoadOutcome outcome = cache != nullptr
                                    ? cache->load(trip_, line, wanted, footprint.bytes[index].data(), stream + index)
                                    : l1_->load_past(trip_, line, wanted, stream + index);
    sectors += count_sectors(outcome.moved);
    misses += count_sectors(outcome.missing);
    return outcome.done;
  });
  Counters& counters = trip_.counters();
  const bool global = operation.space == Space::Global;
  ++(global ? counters.load_requests : counters.local_load_requests);
  (global ? counters.load_lines : counters.local_load_lines) += footprint.count;
  (global ? counters.load_sectors : counters.local_load_sectors) += sectors;
  (global ? counters.load_hits : counters.local_load_hits) += sectors - misses;
  (global ? counters.load_bytes_asked : counters.local_load_bytes_asked) += footprint.bytes_asked;
  (global ? counters.load_bytes_used : counters.local_load_bytes_used) += footprint.bytes_used;
  counters.latency_cycles += (done - trip_.now) / kCycle;
  return done;
}

Ticks MemorySystem::store(const Operation& operation, const Coalesced& request) {
  const Footprint& footprint = request.footprint;
  const bool global = operation.space == Space::Global;
  L1WritePolicy policy = global ? config_.l1.write_policy : config_.l1.local_write_policy;
  if (operation.level == CacheLevel::Uncached) {
    policy = L1WritePolicy::Evict;
  } else if (operation.priority == Priority::NoAllocate && policy != L1WritePolicy::Evict) {
    policy = L1WritePolicy::Around;
  } else if (operation.level != CacheLevel::Default && operation.level != CacheLevel::AllLevels &&
             policy == L1WritePolicy::Back) {
    // The other operators ask only that the store reaches L2.
    policy = L1WritePolicy::Through;
  }
  std::uint32_t sectors = 0;
  std::uint32_t hits = 0;
  const Ticks done = for_each_line(request, true, [&](std::uint64_t line, std::uint32_t index) {
    const LineAccess& access = footprint.lines[index];
    const StoreOutcome outcome =
        l1_->store(trip_, line, {access.sectors, access.whole, 0, footprint.bytes[index].data()}, policy);
    sectors += count_sectors(access.sectors);
    hits += outcome.hit ? count_sectors(access.sectors) : 0;
    return outcome.done;
  });
  Counters& counters = trip_.counters();
  ++(global ? counters.store_requests : counters.local_store_requests);
  (global ? counters.store_lines : counters.local_store_lines) += footprint.count;
  (global ? counters.store_sectors : counters.local_store_sectors) += sectors;
  (global ? counters.store_hits : counters.local_store_hits) += hits;
  (global ? counters.store_bytes_asked : counters.local_store_bytes_asked) += footprint.bytes_asked;
  (global ? counters.store_bytes_used : counters.local_store_bytes_used) += footprint.bytes_used;
  return done;
}

Ticks MemorySystem::atomic(const Operation& operation, const Coalesced& request) {
  const bool returns = operation.kind == Kind::Atomic;
  Counters& counters = trip_.counters();
  ++(returns ? counters.atomic_requests : counters.reduction_requests);
  counters.atomic_bytes_used += request.footprint.bytes_used;
  const Ticks done = for_each_line(request, true, [&](std::uint64_t line, std::uint32_t index) {
    const SectorMask sectors = request.footprint.lines[index].sectors;
    (returns ? counters.atomic_sectors : counters.reduction_sectors) += count_sectors(sectors);
    return l1_->atomic(trip_, line, sectors, returns);
  });
  if (returns) counters.latency_cycles += (done - trip_.now) / kCycle;
  return done;
}

Ticks MemorySystem::prefetch(const Operation& operation, const Coalesced& request) {
  ++trip_.counters().prefetch_requests;
  trip_.prefetch = true;
  for_each_line(request, false, [&](std::uint64_t line, std::uint32_t /*index*/) {
    if (operation.level == CacheLevel::L2Only || operation.priority == Priority::NoAllocate) {
      crossbar_.prefetch(trip_, line, sectors_of_line(config_.l1.line_size));
    } else {
      l1_->prefetch(trip_, line);
    }
    return trip_.at;
  });
  trip_.prefetch = false;
  return trip_.now;
}

// A copy engine walks the range, past L1 and its pipeline.
Ticks MemorySystem::access_bulk(const Operation& operation, const Record& record) {
  if (record.operand > kLargestBulkCopy) {
    fail("a bulk copy of {} bytes is past the limit of {}; check the trace with 'warpline info'", record.operand,
         format_size(kLargestBulkCopy));
  }
  Counters& counters = trip_.counters();
  ++counters.bulk_requests;
  counters.bulk_bytes_used += record.operand;
  trip_.priority = operation.priority;
  trip_.fetch_size = operation.l2_fetch;
  trip_.account->lowest = std::min(trip_.account->lowest, record.base);
  trip_.account->highest = std::max(trip_.account->highest, record.base + std::max(record.operand, 1U) - 1);
  const Bytes line_size = config_.l1.line_size;
  const bool write = operation.kind == Kind::BulkStore;
  Ticks done = trip_.now;
  Address address = record.base;
  for (Bytes left = record.operand; left > 0;) {
    const Bytes offset = address % line_size;
    const Bytes part = std::min(left, line_size - offset);
    const SectorMask sectors = sectors_of_line(round_up(offset + part, kSectorBytes)) & ~sectors_of_line(offset);
    const std::array<Ticks, kResources> waits_before = trip_.waits;
    trip_.at = trip_.now;
    trip_.crossed_fabric = false;
    const Ticks line_done = write ? crossbar_.write(trip_, address >> line_shift_, {sectors, sectors})
                                  : crossbar_.read(trip_, address >> line_shift_, sectors, record.site);
    if (!observers_.empty()) report(address >> line_shift_, sectors, write, trip_.now, waits_before, line_done);
    done = std::max(done, line_done);
    counters.bulk_sectors += count_sectors(sectors);
    ++transactions_;
    address += part;
    left -= part;
  }
  return done;
}

}  // namespace warpline
