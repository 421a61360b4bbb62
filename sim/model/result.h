#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/counters.h"
#include "sim/stream/source.h"

namespace warpline {

// What a kernel can be limited by. The first kResources have a queue. An added level's queues count with L2's banks.
enum class Limit : std::uint8_t {
  Issue,
  L1,
  Crossbar,
  L2Bank,
  Fabric,
  Dram,
  BlockRate,
  Latency,
  Launch,
  AddedLevel,
  CopyEngine,
  TensorCores,
  Arithmetic
};
constexpr std::size_t kResources = 7;

std::string_view name_of(Limit limit);   // "l2_bank"
std::string_view describe(Limit limit);  // "the busiest L2 bank"

// The busiest resource, or Latency if none is busy enough to hold a kernel back.
Limit busiest_limit(const std::array<double, kResources>& utilization);

struct Occupancy {
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t warps_per_sm = 0;
  std::string limited_by;  // "warps", "blocks", "registers" or "shared memory"
  Bytes carveout = 0;      // an SM's shared memory
  Bytes l1_size = 0;       // the cache that was simulated, after the carve-out and rounding
};

struct SiteResult {
  std::uint32_t index = 0;  // into Kernel::sites()
  Site site;
  std::vector<std::string> arrays;
  Counters counters;
};

// What one of the launch's pointers leads to. Failing that it is an allocation, or where the input names none, a range
// of addresses that instructions have in common.
struct ArrayResult {
  std::string name;
  Space space = Space::Global;
  Address base = 0;  // of a global array
  Bytes size = 0;
  Counters counters;
  Allocation allocation;  // that holds it; of no size if none does
};

// Bytes that an earlier launch wrote and this one read, each counted once.
struct Inflow {
  std::uint64_t producer = 0;  // that launch's KernelResult::serial
  std::string array;           // as this launch names it
  Bytes found_in_l2 = 0;       // or in any other cache beyond L1
  Bytes read_back = 0;         // from DRAM

  bool operator==(const Inflow&) const = default;
};

// A cache that the config adds and that is on.
struct LevelResult {
  std::string name;
  std::uint32_t index = 0;  // into Config::levels and Counters::levels
  bool is_before_l2 = false;
  std::uint32_t count = 1;  // of such caches
  Bytes size = 0;           // of each, after rounding
  double utilization = 0;   // of its busiest bank
};

struct PackedRows;

struct KernelResult {
  Launch launch;
  std::uint64_t blocks = 0;  // simulated; fewer than the grid's if the trace is partial or sampled
  Occupancy occupancy;
  Bytes l2_size = 0;  // after rounding
  std::uint64_t cycles = 0;
  double seconds = 0;
  Limit limit = Limit::Latency;
  bool sampled = false;                          // the counts and time are scaled up from `blocks`
  std::array<double, kResources> utilization{};  // by Limit: the share of the time that its busiest unit works
  std::array<double, kResources> mean_wait{};    // by Limit: cycles that a request queues there, on average
  Counters total;                                // also has write-backs of earlier kernels' stores
  std::vector<SiteResult> sites;                 // those that accessed memory, costliest first
  std::vector<ArrayResult> arrays;               // costliest first
  std::vector<std::uint64_t> bank_sectors;       // for each L2 bank
  std::vector<std::string> notes;                // what was not seen or not modelled
  std::uint64_t dirty_sectors = 0;               // that it leaves in L2, written but not yet in DRAM
  std::uint64_t all_dirty_sectors = 0;           // the same, with what earlier kernels left
  std::vector<LevelResult> levels;               // from the SMs on
  double copy_engine_utilization = 0;            // as `utilization`
  double tensor_core_utilization = 0;
  std::array<double, kPipes> pipe_utilization{};  // by Pipe; 0 where the input has no mix of instructions
  std::uint64_t code_sectors = 0;                 // read from DRAM, beside those of `total`
  std::uint64_t serial = 0;                       // counts the runs of its Simulator from 1
  std::vector<Inflow> inflows;                    // after Simulator::follow_flows; by producer
  bool wrote_too_much_to_follow = false;          // so later launches lack some inflows
  std::shared_ptr<const PackedRows> packed_rows;  // null in every result that simulate() gives on its own
};

// "l1", "l2", the added levels and "dram", from the SMs on.
std::vector<std::string> level_names(const KernelResult& result);

// As reports write such a name: "L2", "DRAM", "cluster".
std::string level_label(const std::string& name);

// Sets `limit` from the utilization of the resources, the added levels, the copy engines and the pipes.
void find_busiest(KernelResult& result);

// As describe(result.limit), but with the name of an added level or a pipe.
std::string describe_limit(const KernelResult& result);

// Bytes that an instruction or array moves at all levels beyond those it uses, a bank conflict counting as a line.
std::uint64_t wasted_bytes(const Counters& counters);

}  // namespace warpline
