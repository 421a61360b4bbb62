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
  COUNTER(instructions, "Warp instructions, with those since the warp's previous access") \
  COUNTER(load_requests, "Warp instructions that load from global memory") \
  COUNTER(load_lines, "L1 lines that those loads look up") \
  COUNTER(load_sectors, "Sectors that they move; whole lines where L1 has no sectors") \
  COUNTER(load_hits, "Of those, sectors that hit in L1, on a pending miss too") \
  COUNTER(load_bytes_asked, "Active lanes times bytes a lane") \
  COUNTER(load_bytes_used, "Distinct bytes that each load asks for") \
  COUNTER(store_requests, "Warp instructions that store to global memory") \
  COUNTER(store_lines, "L1 lines that those stores look up") \
  COUNTER(store_sectors, "Sectors that they write to") \
  COUNTER(store_hits, "Of those, sectors whose line is in L1") \
  COUNTER(store_bytes_asked, "Active lanes times bytes a lane") \
  COUNTER(store_bytes_used, "Distinct bytes that each store writes") \
  COUNTER(local_load_requests, "Warp instructions that load from local memory") \
  COUNTER(local_load_lines, "L1 lines that those loads look up") \
  COUNTER(local_load_sectors, "Sectors that they move") \
  COUNTER(local_load_hits, "Of those, sectors that hit in L1") \
  COUNTER(local_load_bytes_asked, "Active lanes times bytes a lane") \
  COUNTER(local_load_bytes_used, "Distinct bytes that each load asks for") \
  COUNTER(local_store_requests, "Warp instructions that store to local memory") \
  COUNTER(local_store_lines, "L1 lines that those stores look up") \
  COUNTER(local_store_sectors, "Sectors that they write to") \
  COUNTER(local_store_hits, "Of those, sectors whose line is in L1") \
  COUNTER(local_store_bytes_asked, "Active lanes times bytes a lane") \
  COUNTER(local_store_bytes_used, "Distinct bytes that each store writes") \
  COUNTER(atomic_requests, "Global atomics that return a result") \
  COUNTER(atomic_sectors, "Their sectors; lanes that share an address take one each") \
  COUNTER(reduction_requests, "Global atomics with no result") \
  COUNTER(reduction_sectors, "Their sectors; lanes that share an address take one each") \
  COUNTER(atomic_bytes_used, "Bytes that atomics of both kinds change") \
  COUNTER(bulk_requests, "Bulk and tensor copies between global and shared memory") \
  COUNTER(bulk_sectors, "Sectors that they move") \
  COUNTER(bulk_bytes_used, "Bytes that they ask for") \
  COUNTER(prefetch_requests, "Prefetch instructions") \
  COUNTER(constant_requests, "Loads from constant memory; of a program, only those whose lanes differ") \
  COUNTER(unmodelled_requests, "Other memory instructions that are counted, not simulated") \
  COUNTER(shared_load_requests, "Warp instructions that load from shared memory") \
  COUNTER(shared_load_passes, "Their passes over the banks (wavefronts)") \
  COUNTER(shared_load_conflicts, "Of those, passes that bank conflicts add") \
  COUNTER(shared_store_requests, "Warp instructions that store to shared memory") \
  COUNTER(shared_store_passes, "Their passes over the banks") \
  COUNTER(shared_store_conflicts, "Of those, passes that bank conflicts add") \
  COUNTER(shared_copy_requests, "Of the stores, those that end an asynchronous copy") \
  COUNTER(shared_copy_passes, "Their passes over the banks") \
  COUNTER(shared_copy_conflicts, "Of those, passes that bank conflicts add") \
  COUNTER(shared_atomic_requests, "Atomics on shared memory") \
  COUNTER(shared_atomic_passes, "Their passes over the banks") \
  COUNTER(shared_atomic_conflicts, "Of those, passes that bank conflicts add") \
  COUNTER(l1_fill_sectors, "Sectors that the SMs read over the crossbar") \
  COUNTER(l1_write_sectors, "Sectors that the SMs send over the crossbar, atomics included") \
  COUNTER(l1_prefetch_sectors, "Sectors that prefetches bring into L1") \
  COUNTER(l1_prefetch_useful, "Of those, sectors that a load uses before they leave; the rest are wasted") \
  COUNTER(l2_read_sectors, "Sectors that SMs read from L2, after their reads are merged") \
  COUNTER(l2_read_hits, "Of those, hits in the SM's own partition") \
  COUNTER(l2_write_sectors, "Sectors that SMs write to L2") \
  COUNTER(l2_write_hits, "Of those, sectors whose line is present; a write never waits for DRAM") \
  COUNTER(l2_atomic_sectors, "Sectors of atomics that reach L2") \
  COUNTER(l2_atomic_hits, "Of those, hits in the home partition") \
  COUNTER(l2_overfetch_sectors, "Sectors that a miss fetches beside those asked for") \
  COUNTER(l2_prefetch_sectors, "Sectors that prefetches bring into L2") \
  COUNTER(l2_prefetch_useful, "Of those, sectors that a read uses before they leave; the rest are wasted") \
  COUNTER(fabric_read_sectors, "Sectors that one partition reads from the other") \
  COUNTER(fabric_read_hits, "Of those, hits") \
  COUNTER(fabric_write_sectors, "Sectors of stores and atomics that cross to their home partition") \
  COUNTER(dram_read_sectors, "Sectors read from DRAM") \
  COUNTER(dram_fill_sectors, "Of those, reads that complete a partly written sector") \
  COUNTER(dram_write_sectors, "Sectors written to DRAM, charged to the store that made them dirty") \
  COUNTER(dram_activations, "DRAM rows opened") \
  COUNTER(latency_cycles, "Cycles from issue to data, summed over loads and atomics") \
  COUNTER(bulk_load_sectors, "Sectors that copies bring to shared memory: for each receiver, and with a box's padding") \
  COUNTER(bulk_store_sectors, "Sectors that copies store to global memory") \
  COUNTER(bulk_reduction_sectors, "Sectors that copies add to global memory") \
  COUNTER(remote_requests, "Accesses and copies to the shared memory of another block of the cluster") \
  COUNTER(remote_sectors, "Sectors that they move") \
  COUNTER(object_waits, "Waits on barrier objects; a spin is one wait") \
  COUNTER(object_wait_cycles, "Cycles that warps spend in them") \
  COUNTER(product_requests, "Warp instructions of warp groups' matrix products") \
  COUNTER(product_shared_bytes, "Bytes that tensor cores read from shared memory for them") \
  COUNTER(constant_addresses, "Distinct addresses in the loads from constant memory; each takes a turn") \
  COUNTER(constant_misses, "Of those, misses of the SM's constant cache")

// The same for each level that a config adds.
#define WARPLINE_LEVEL_COUNTERS(COUNTER) \
  COUNTER(read_sectors, "Sectors read from this level") \
  COUNTER(read_hits, "Of those, hits") \
  COUNTER(write_sectors, "Sectors written to it") \
  COUNTER(write_hits, "Of those, sectors whose line is present") \
  COUNTER(atomic_sectors, "Sectors of atomics that it works out") \
  COUNTER(atomic_hits, "Of those, hits") \
  COUNTER(overfetch_sectors, "Sectors that a miss fetches beside those asked for") \
  COUNTER(prefetch_sectors, "Sectors that prefetches bring in") \
  COUNTER(prefetch_useful, "Of those, sectors that a read uses before they leave") \
  COUNTER(victim_sectors, "Clean sectors that the cache before it hands over")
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
