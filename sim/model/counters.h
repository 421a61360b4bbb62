#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sim/base/units.h"

namespace warpline {

// Every counter, declared once: its name in code, JSON and CSV, and its meaning. A sector is 32 bytes.
// clang-format off
#define WARPLINE_COUNTERS(COUNTER) \
  COUNTER(instructions, "Warp instructions: the accesses, and the arithmetic that leads up to each") \
  COUNTER(load_requests, "Warp instructions that load from global memory") \
  COUNTER(load_lines, "L1 lines that global loads look up") \
  COUNTER(load_sectors, "Sectors that global loads move; whole lines where L1 has no sectors") \
  COUNTER(load_hits, "Sectors of global loads that hit in L1, including those already on their way") \
  COUNTER(load_bytes_asked, "Bytes that global loads ask for: active lanes times bytes per lane") \
  COUNTER(load_bytes_used, "Distinct bytes that each global load asks for, summed") \
  COUNTER(store_requests, "Warp instructions that store to global memory") \
  COUNTER(store_lines, "L1 lines that global stores look up") \
  COUNTER(store_sectors, "Sectors that global stores write to") \
  COUNTER(store_hits, "Sectors of global stores whose line is in L1") \
  COUNTER(store_bytes_asked, "Bytes that global stores send: active lanes times bytes per lane") \
  COUNTER(store_bytes_used, "Distinct bytes that each global store writes, summed") \
  COUNTER(local_load_requests, "Warp instructions that load from local memory") \
  COUNTER(local_load_lines, "L1 lines that local loads look up") \
  COUNTER(local_load_sectors, "Sectors that local loads move") \
  COUNTER(local_load_hits, "Sectors of local loads that hit in L1") \
  COUNTER(local_load_bytes_asked, "Bytes that local loads ask for: active lanes times bytes per lane") \
  COUNTER(local_load_bytes_used, "Distinct bytes that each local load asks for, summed") \
  COUNTER(local_store_requests, "Warp instructions that store to local memory") \
  COUNTER(local_store_lines, "L1 lines that local stores look up") \
  COUNTER(local_store_sectors, "Sectors that local stores write to") \
  COUNTER(local_store_hits, "Sectors of local stores whose line is in L1") \
  COUNTER(local_store_bytes_asked, "Bytes that local stores send: active lanes times bytes per lane") \
  COUNTER(local_store_bytes_used, "Distinct bytes that each local store writes, summed") \
  COUNTER(atomic_requests, "Global atomics that return a result") \
  COUNTER(atomic_sectors, "Sectors of global atomics with a result; lanes on one address take one each") \
  COUNTER(reduction_requests, "Global atomics that return no result (reductions)") \
  COUNTER(reduction_sectors, "Sectors of reductions; lanes on one address take one each") \
  COUNTER(atomic_bytes_used, "Bytes that global atomics and reductions change") \
  COUNTER(bulk_requests, "Bulk and tensor copies (TMA) between global and shared memory") \
  COUNTER(bulk_sectors, "Sectors that bulk and tensor copies move") \
  COUNTER(bulk_bytes_used, "Bytes that bulk and tensor copies ask for") \
  COUNTER(prefetch_requests, "Prefetch instructions") \
  COUNTER(constant_requests, "Loads from constant memory; in machine code, only those whose lanes differ") \
  COUNTER(unmodelled_requests, "Other memory instructions, which are counted but not simulated") \
  COUNTER(shared_load_requests, "Warp instructions that load from shared memory") \
  COUNTER(shared_load_passes, "Passes (wavefronts) of shared loads over the banks") \
  COUNTER(shared_load_conflicts, "Passes of shared loads that bank conflicts add") \
  COUNTER(shared_store_requests, "Warp instructions that store to shared memory") \
  COUNTER(shared_store_passes, "Passes (wavefronts) of shared stores over the banks") \
  COUNTER(shared_store_conflicts, "Passes of shared stores that bank conflicts add") \
  COUNTER(shared_copy_requests, "Shared stores that are the second half of an asynchronous copy") \
  COUNTER(shared_copy_passes, "Passes (wavefronts) of asynchronous copies over the banks") \
  COUNTER(shared_copy_conflicts, "Passes of asynchronous copies that bank conflicts add") \
  COUNTER(shared_atomic_requests, "Atomics on shared memory") \
  COUNTER(shared_atomic_passes, "Passes (wavefronts) of shared atomics over the banks") \
  COUNTER(shared_atomic_conflicts, "Passes of shared atomics that bank conflicts add") \
  COUNTER(l1_fill_sectors, "Sectors that the SMs read over the crossbar") \
  COUNTER(l1_write_sectors, "Sectors that the SMs send over the crossbar, atomics included") \
  COUNTER(l1_prefetch_sectors, "Sectors that prefetches bring into L1") \
  COUNTER(l1_prefetch_useful, "Sectors prefetched into L1 that a load uses before they are evicted") \
  COUNTER(l2_read_sectors, "Sectors that SMs read from L2, after their reads are merged") \
  COUNTER(l2_read_hits, "Sectors read from L2 that hit in the SM's own partition") \
  COUNTER(l2_write_sectors, "Sectors that SMs write to L2") \
  COUNTER(l2_write_hits, "Sectors written to L2 whose line is present; a write never waits for DRAM") \
  COUNTER(l2_atomic_sectors, "Sectors of atomics that reach L2") \
  COUNTER(l2_atomic_hits, "Sectors of atomics that hit in their home partition of L2") \
  COUNTER(l2_overfetch_sectors, "Sectors that L2 misses fetch in addition to those asked for") \
  COUNTER(l2_prefetch_sectors, "Sectors that prefetches bring into L2") \
  COUNTER(l2_prefetch_useful, "Sectors prefetched into L2 that a read uses before they are evicted") \
  COUNTER(fabric_read_sectors, "Sectors that one partition of L2 reads from the other") \
  COUNTER(fabric_read_hits, "Sectors read from the other partition of L2 that hit there") \
  COUNTER(fabric_write_sectors, "Sectors of stores and atomics that cross to their home partition") \
  COUNTER(dram_read_sectors, "Sectors read from DRAM") \
  COUNTER(dram_fill_sectors, "Sectors read from DRAM to complete a partly written sector") \
  COUNTER(dram_write_sectors, "Sectors written to DRAM, charged to the store that made them dirty") \
  COUNTER(dram_activations, "DRAM rows opened (activated)") \
  COUNTER(latency_cycles, "Cycles from issue to data, summed over loads and atomics") \
  COUNTER(bulk_load_sectors, "Sectors that bulk and tensor copies load, for each receiver and with padding") \
  COUNTER(bulk_store_sectors, "Sectors that bulk and tensor copies store to global memory") \
  COUNTER(bulk_reduction_sectors, "Sectors that bulk and tensor copies add to global memory") \
  COUNTER(remote_requests, "Accesses and copies to the shared memory of another block of the cluster") \
  COUNTER(remote_sectors, "Sectors moved to or from the shared memory of another block") \
  COUNTER(object_waits, "Waits on barrier objects (mbarriers); a spin loop counts as one") \
  COUNTER(object_wait_cycles, "Cycles that warps spend waiting on barrier objects") \
  COUNTER(product_requests, "Warp instructions of warp groups' matrix products (wgmma)") \
  COUNTER(product_shared_bytes, "Bytes that tensor cores read from shared memory for wgmma") \
  COUNTER(constant_addresses, "Distinct addresses in each load from constant memory, summed") \
  COUNTER(constant_misses, "Addresses that miss in the SM's constant cache")

// The same for each level that a config adds.
#define WARPLINE_LEVEL_COUNTERS(COUNTER) \
  COUNTER(read_sectors, "Sectors read from this level") \
  COUNTER(read_hits, "Sectors read from this level that hit") \
  COUNTER(write_sectors, "Sectors written to this level") \
  COUNTER(write_hits, "Sectors written to this level whose line is present") \
  COUNTER(atomic_sectors, "Sectors of atomics that this level executes") \
  COUNTER(atomic_hits, "Sectors of atomics that hit in this level") \
  COUNTER(overfetch_sectors, "Sectors that this level's misses fetch in addition to those asked for") \
  COUNTER(prefetch_sectors, "Sectors that prefetches bring into this level") \
  COUNTER(prefetch_useful, "Sectors prefetched into this level that a read uses before they are evicted") \
  COUNTER(victim_sectors, "Clean sectors that the cache before this level evicts into it")
// clang-format on

#define WARPLINE_FIELD(name, meaning) std::uint64_t name = 0;
struct LevelCounters {
  WARPLINE_LEVEL_COUNTERS(WARPLINE_FIELD)

  bool operator==(const LevelCounters&) const = default;
};

struct Counters {
  WARPLINE_COUNTERS(WARPLINE_FIELD)
#undef WARPLINE_FIELD
  std::array<LevelCounters, kMostAddedLevels> levels{};  // as Config::levels

  Counters& operator+=(const Counters& other);
  bool operator==(const Counters&) const = default;

  // Global and local accesses of every kind, together.
  std::uint64_t requests() const {
    return load_requests + store_requests + local_load_requests + local_store_requests + atomic_requests +
           reduction_requests + bulk_requests;
  }
  std::uint64_t l1_sectors() const {
    return load_sectors + store_sectors + local_load_sectors + local_store_sectors + atomic_sectors + reduction_sectors;
  }
  std::uint64_t l1_hits() const { return load_hits + store_hits + local_load_hits + local_store_hits; }
  std::uint64_t sectors() const { return l1_sectors() + bulk_sectors; }
  std::uint64_t bytes_used() const {
    return load_bytes_used + store_bytes_used + local_load_bytes_used + local_store_bytes_used + atomic_bytes_used +
           bulk_bytes_used;
  }
  std::uint64_t l2_sectors() const { return l2_read_sectors + l2_write_sectors + l2_atomic_sectors; }
  std::uint64_t dram_sectors() const { return dram_read_sectors + dram_write_sectors; }

  std::uint64_t shared_requests() const {
    return shared_load_requests + shared_store_requests + shared_atomic_requests;
  }
  std::uint64_t shared_passes() const { return shared_load_passes + shared_store_passes + shared_atomic_passes; }
  std::uint64_t shared_conflicts() const {
    return shared_load_conflicts + shared_store_conflicts + shared_atomic_conflicts;
  }
};

struct CounterInfo {
  std::string_view name;
  std::string_view meaning;
  std::uint64_t Counters::*field;
};

#define WARPLINE_INFO(name, meaning) CounterInfo{#name, meaning, &Counters::name},
inline constexpr std::array kCounters = {WARPLINE_COUNTERS(WARPLINE_INFO)};
#undef WARPLINE_INFO

struct LevelCounterInfo {
  std::string_view name;
  std::string_view meaning;
  std::uint64_t LevelCounters::*field;
};

#define WARPLINE_INFO(name, meaning) LevelCounterInfo{#name, meaning, &LevelCounters::name},
inline constexpr std::array kLevelCounters = {WARPLINE_LEVEL_COUNTERS(WARPLINE_INFO)};
#undef WARPLINE_INFO

// Calls visit(a count of `counters`, the same count of `other`) for every count, those of added levels included.
template <typename Visit>
void for_each_count(Counters& counters, const Counters& other, Visit visit) {
  for (const CounterInfo& counter : kCounters) visit(counters.*counter.field, other.*counter.field);
  for (std::size_t level = 0; level < kMostAddedLevels; ++level) {
    for (const LevelCounterInfo& counter : kLevelCounters)
      visit(counters.levels[level].*counter.field, other.levels[level].*counter.field);
  }
}

inline Counters& Counters::operator+=(const Counters& other) {
  for_each_count(*this, other, [](std::uint64_t& count, std::uint64_t more) { count += more; });
  return *this;
}

}  // namespace warpline
