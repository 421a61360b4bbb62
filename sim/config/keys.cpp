#include "sim/config/keys.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/config/key_builder.h"
#include "sim/policy/admission.h"
#include "sim/policy/replacement.h"

namespace warpline {
namespace {

constexpr double kLongest = 1e6;  // cycles
constexpr const char* kIndexings = "modulo xor rotate hash polynomial";
constexpr const char* kScopes = "gpu partition cluster";
constexpr const char* kL1WritePolicies = "through around evict back";

void declare_gpu(KeyBuilder& key, const GpuConfig& gpu) {
  key.section("gpu");
  key.text("name", gpu.name, "The card that this config describes");
  key.text("sources", gpu.sources, "Where the figures come from");
  key.text("validation", gpu.validation, "The hardware counters that it was checked against; empty if none");
  key.whole("compute_capability", gpu.compute_capability, 0, 999,
            "90 for 9.0; finds the nearest preset for a captured trace");
  key.number("clock_mhz", gpu.clock_mhz, "MHz", 1, 1e5, "The SM clock, in whose cycles all times are given");
  key.number("launch_latency", gpu.launch_latency, "cycles", 0, kLongest, "What an empty kernel takes");
  key.number("code_latency", gpu.code_latency, "cycles", 0, kLongest,
             "The part of that in which blocks are placed but wait for their first instruction");
  key.size("code_prefetch", gpu.code_prefetch, 0, 16 * kMiB, SizeRule::Any,
           "How much of its code a launch brings along; warps wait for the rest to come from DRAM");
  key.number("code_bytes_per_cycle", gpu.code_bytes_per_cycle, "bytes", 1, 1e6, "The rate at which it does so");
  key.number("start_spread", gpu.start_spread, "cycles", 0, kLongest,
             "Each SM gets its first instruction up to this much later");
  key.number("block_interval", gpu.block_interval, "cycles", 0, kLongest,
             "Between the starts of two blocks, over the whole GPU");
  key.number("dispatch_round", gpu.dispatch_round, "cycles", 0, kLongest,
             "SMs that get room within this time take the next blocks in the order of their clusters");
  key.whole("seed", gpu.seed, 0, 4294967295, "Seed of the random replacement policy");
}

void declare_sm(KeyBuilder& key, const SmConfig& sm) {
  key.section("sm");
  key.whole("count", sm.count, 1, 1024, "Streaming multiprocessors, or compute units");
  key.whole("clusters", sm.clusters, 1, 1024,
            "Groups of SMs (GPCs) that share a read merger and sit on one L2 partition");
  key.whole("cluster_unit", sm.cluster_unit, 1, 1024, "Neighbouring SMs (a TPC) that always lie in the same group");
  key.whole("warp_size", sm.warp_size, 1, 64, "Lanes of a warp");
  key.whole("max_warps", sm.max_warps, 1, 256, "Warps resident on an SM");
  key.whole("max_blocks", sm.max_blocks, 1, 256, "Blocks resident on an SM");
  key.whole("registers", sm.registers, 1024, 1 << 24, "32-bit registers of an SM");
  key.whole("register_unit", sm.register_unit, 1, 4096, "A warp's registers are rounded up to a multiple of this");
  key.whole("schedulers", sm.schedulers, 1, 16, "Warp schedulers of an SM, each with its share of the registers");
  key.choice("scheduler", sm.scheduler, "first_come lrr gto",
             "Ready warps go in order of arrival with a preference for older blocks, or by loose round robin, or "
             "greedy then oldest");
  key.whole("active_warps", sm.active_warps, 0, 256,
            "Only this many of an SM's warps may issue: the oldest that wait at no barrier. 0 is no limit");
  key.number("issue_interval", sm.issue_interval, "cycles", 0, 1000, "A scheduler's time for one instruction");
  key.number("instruction_latency", sm.instruction_latency, "cycles", 0, 1000,
             "Mean time between two instructions of one warp, where no machine code tells it");
  key.number("jump_latency", sm.jump_latency, "cycles", 0, 1000, "What a branch that is taken adds to its warp's time");
  key.number("code_bytes_per_cycle", sm.code_bytes_per_cycle, "bytes", 0.01, 1e6,
             "The rate at which an SM fetches code that it has not yet run");
  key.whole(
      "loose", sm.loose, 0, 1024,
      "SMs of one cluster that take blocks in turns of their own, and join no cluster of blocks past a cluster_unit");
  key.number("jump_interval", sm.jump_interval, "cycles", 0, 1000,
             "What a branch that is taken adds to its scheduler's time");
  key.number(
      "operand_interval", sm.operand_interval, "cycles", 0, 1000,
      "The same for an instruction on integers, doubles or halves, whose operands wait for the registers' ports");
  key.number("barrier_interval", sm.barrier_interval, "cycles", 0, 1000, "Between two warps' arrivals at barriers");
  key.number("barrier_latency", sm.barrier_latency, "cycles", 0, kLongest, "From the last arrival to the release");
  key.number("block_latency", sm.block_latency, "cycles", 0, kLongest,
             "From a block's end to the start of the next in its place");
  key.number("warp_interval", sm.warp_interval, "cycles", 0, 1000, "Between the starts of two warps on one SM");
  key.number("start_spread", sm.start_spread, "cycles", 0, kLongest,
             "A warp starts up to this much later, as its turn for instructions and arguments falls");
  key.whole("burst", sm.burst, 1, 64, "The most independent accesses that a warp queues for L1 in a row");
  key.whole("queues", sm.queues, 1, 64,
            "Queues for L1 that the schedulers share out; L1 takes an access from each in turn");
  key.whole("queue_entries", sm.queue_entries, 0, 4096,
            "Accesses that those hold together; in a full one, the oldest block gets the next place. 0 is no limit");
  key.choice("placement", sm.placement, "round_robin neighbours tiled",
             "Blocks go to the next free SM, or in runs of neighbours to one SM, or in square tiles of the grid");
  key.whole("placement_run", sm.placement_run, 0, 65536,
            "Blocks in a run or tile; 0 is as many as are resident on an SM");
}

void declare_pipes(KeyBuilder& key, const PipesConfig& pipes) {
  key.section("pipes");
  const auto rate = [&](Pipe pipe, const char* unit, const char* meaning) {
    key.number(name_of(pipe).data(), pipes.rates[static_cast<std::size_t>(pipe)], unit, 0.01, 1e6, meaning);
  };
  rate(Pipe::Float, "lanes", "32-bit sums and products that an SM does in a cycle; products of integers count too");
  rate(Pipe::Multiply, "lanes", "Products of 32-bit integers; one with a 64-bit result counts twice");
  rate(Pipe::Integer, "lanes", "Integer sums, logic, shifts, comparisons and moves");
  rate(Pipe::Double, "lanes", "64-bit sums and products, and conversions of 64-bit numbers");
  rate(Pipe::Half, "lanes", "Sums and products of pairs of 16-bit floats");
  rate(Pipe::Special, "lanes", "Approximations such as rsqrt and exp2, conversions, and counts of bits");
  rate(Pipe::Shuffle, "lanes", "Shuffles");
  rate(Pipe::Constant, "", "Distinct addresses that an SM loads from constant memory in a cycle");
  rate(Pipe::Tensor, "", "Multiply-adds of 16-bit numbers that an SM does in a cycle for mma and wmma");
}

void declare_shared(KeyBuilder& key, const SharedConfig& shared) {
  key.section("shared");
  key.flag("in_l1", shared.in_l1, "Whether shared memory is carved out of l1.size");
  key.sizes("sizes", shared.sizes, 64 * kMiB, "The sizes that an SM's shared memory can take");
  key.size("reserved", shared.reserved, 0, kMiB, SizeRule::Any, "What the system adds to each block");
  key.size("unit", shared.unit, 1, kMiB, SizeRule::Any, "A block's shared memory is rounded up to a multiple of this");
  key.whole("headroom", shared.headroom, 1, 16,
            "An automatic carve-out makes room for this many times the resident blocks");
  key.size("headroom_limit", shared.headroom_limit, 0, 64 * kMiB, SizeRule::Any,
           "The largest carve-out that headroom alone can bring");
  key.whole("banks", shared.banks, 1, 128, "Banks; consecutive 4-byte words lie in consecutive banks");
  key.size("bank_width", shared.bank_width, 4, 16, SizeRule::PowerOfTwo, "What a bank delivers in one pass");
  key.flag("pairs_lanes", shared.pairs_lanes, "Whether wide loads take half the passes when lanes share in pairs");
  key.flag("counts_lanes", shared.counts_lanes,
           "Whether lanes that each add 1 to a word, and ignore its value, take one pass together");
  key.number("latency", shared.latency, "cycles", 1, kLongest, "A load with no conflict, from issue to use");
  key.number("remote_latency", shared.remote_latency, "cycles", 1, kLongest,
             "The same from another block of the cluster; a signal to one takes half of it");
  key.number("remote_bytes_per_cycle", shared.remote_bytes_per_cycle, "bytes", 1, 4096,
             "What an SM moves to and from the shared memory of others");
}

void declare_copy(KeyBuilder& key, const CopyConfig& copy) {
  key.section("copy");
  key.number("latency", copy.latency, "cycles", 0, kLongest,
             "From a bulk or tensor copy's instruction to its first request");
  key.number("landing_latency", copy.landing_latency, "cycles", 0, kLongest,
             "From a load's last reply until it counts as done");
  key.number("start_interval", copy.start_interval, "cycles", 0, 1000,
             "The least time between the starts of two copies");
  key.number("request_interval", copy.request_interval, "cycles", 0, 1000,
             "Between two of its requests, each for a piece of one row within one line");
  key.number("bytes_per_cycle", copy.bytes_per_cycle, "bytes", 1, 4096,
             "What the SM's link from L2 carries for it, in place of crossbar.read_bytes_per_cycle");
  key.whole("depth", copy.depth, 1, 65536, "Requests that it has in flight");
}

void declare_tensor_core(KeyBuilder& key, const TensorCoreConfig& core) {
  key.section("tensor_core");
  key.number("multiply_adds", core.multiply_adds, "", 1, 1e6,
             "Of 16-bit numbers in a cycle, in a warp group's product; each scheduler has one such core");
  key.number("latency", core.latency, "cycles", 0, kLongest, "From the end of that work to the use of its result");
}

void declare_cache(KeyBuilder& key, const CacheConfig& cache, Bytes largest, const char* size_meaning,
                   std::vector<std::string> (*replacements)(), bool is_added = false) {
  key.flag("enabled", cache.enabled, "False sends every access past this cache");
  key.flag("perfect", cache.perfect, "True makes every access to this cache a hit: a bound on what it could gain");
  key.size("size", cache.size, 0, largest, SizeRule::Any, size_meaning);
  if (!is_added)
    key.size("line_size", cache.line_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo, "What one tag covers");
  key.whole("ways", cache.ways, 1, 16384, "Lines in a set; the number of sets rounds down");
  key.policy("replacement", cache.replacement, replacements, "Which line leaves a full set");
  key.choice("set_index", cache.set_index, kIndexings,
             "How a line finds its set: its number, Fermi's xor, runs from a hashed start, a full hash, or a binary "
             "polynomial");
  key.number("latency", cache.latency, "cycles", is_added ? 0 : 1, kLongest, "An unloaded hit, from issue to use");
  key.prefetcher("prefetcher", cache,
                 "Fetches the lines after a miss, or ahead of an instruction whose address moves in equal steps");
  key.whole("prefetch_degree", cache.prefetch_degree, 1, 16, "Lines or steps that the prefetcher runs ahead");
  key.number("dirty_share", cache.dirty_share, "", 0, 1, "The share of a set's ways that may hold unwritten stores");
  key.policy("admission", cache.admission, admission_policy_names,
             "Which missing lines the cache takes in; the rest pass it by");
}

void declare_l1(KeyBuilder& key, const L1Config& l1) {
  key.section("l1");
  declare_cache(key, l1, 64 * kMiB, "Each SM's L1, with shared memory where the two are one array; 0 is none",
                online_policy_names);
  key.size("sector_size", l1.sector_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "What a miss fills; as large as the line means whole lines");
  key.size("carveout", l1.carveout, 0, 64 * kMiB, SizeRule::OrAutomatic,
           "Shared memory of an SM; auto follows the kernel's need and leaves some cache");
  key.size("reserved", l1.reserved, 0, kMiB, SizeRule::Any, "The part of the array that caches nothing");
  key.flag("pooled_data", l1.pooled_data,
           "Whether the sets cover the whole array, and lines take their data from what the carve-out leaves");
  key.masks("index_masks", l1.index_masks,
            "For each bit of a polynomial index, the bits of a line's number that are xored; used if they number the "
            "sets exactly");
  key.whole(
      "banks", l1.banks, 1, kMostL1Banks,
      "Parts with an equal share of the sets, the lookups and the pool; 1 is used if they do not divide the sets");
  key.flag("guards_hits", l1.guards_hits, "With lru, whether the lines of a set's last two hits leave last");
  key.flag("caches_loads", l1.caches_loads, "Whether plain global loads use L1");
  key.flag("takes_prefetches", l1.takes_prefetches, "Whether a prefetch instruction can fill L1, or only L2");
  key.choice("write_policy", l1.write_policy, kL1WritePolicies,
             "Global stores go to L2 and allocate, or do not allocate, or drop the line; or stay until evicted");
  key.choice("local_write_policy", l1.local_write_policy, kL1WritePolicies, "The same for local memory");
  key.size("local_frame", l1.local_frame, 4, 64 * kKiB, SizeRule::Any,
           "This much of each thread's local memory lies together with that of its warp, before the next warp's");
  key.whole("coalesce_lanes", l1.coalesce_lanes, 1, 64, "Lanes that are coalesced together");
  key.size("coalesce_bytes", l1.coalesce_bytes, 16, 4096, SizeRule::PowerOfTwoOrZero,
           "Wide accesses are coalesced in groups of lanes that ask for this much; 0 is no limit");
  key.number("lines_per_cycle", l1.lines_per_cycle, "lines", 0.01, 64, "Tag lookups a cycle");
  key.number("bytes_per_cycle", l1.bytes_per_cycle, "bytes", 1, 4096, "What the data array moves a cycle");
  key.size("bank_width", l1.bank_width, 4, 32, SizeRule::PowerOfTwoOrZero,
           "Lanes that want the same such column of different lines take turns; 0 if they never do");
  key.number("request_interval", l1.request_interval, "cycles", 0.01, 1000,
             "The least time that a request, or a pass over the shared banks, holds the pipeline");
  key.whole("outstanding", l1.outstanding, 1, 16384, "Requests that an SM may have in flight to L2");
  key.whole("merge_entries", l1.merge_entries, 0, 64, "Outgoing requests that later ones to the same line can join");
  key.whole("leaving_entries", l1.leaving_entries, 0, 256,
            "Older ones that still queue; a store to the line of one misses, and drops its data");
  key.number("merge_window", l1.merge_window, "cycles", 0, kLongest,
             "How long an outgoing store waits for another to join it");
  key.number("read_merge_window", l1.read_merge_window, "cycles", 0, kLongest, "The same for a read");
}

void declare_readonly(KeyBuilder& key, const ReadOnlyConfig& readonly) {
  key.section("readonly");
  key.size("size", readonly.size, 0, kMiB, SizeRule::Any, "A separate cache for read-only loads; 0 sends them to L1");
  key.whole("ways", readonly.ways, 1, 16384, "Lines in a set");
  key.number("latency", readonly.latency, "cycles", 1, kLongest, "An unloaded hit, from issue to use");
}

void declare_crossbar(KeyBuilder& key, const CrossbarConfig& crossbar) {
  key.section("crossbar");
  key.number("read_bytes_per_cycle", crossbar.read_bytes_per_cycle, "bytes", 1, 4096, "From L2 to one SM");
  key.number("write_bytes_per_cycle", crossbar.write_bytes_per_cycle, "bytes", 1, 4096, "From one SM to L2");
  key.number("request_interval", crossbar.request_interval, "cycles", 0, 1000,
             "The time of a request on its SM's link, before any data");
  key.whole("merge_entries", crossbar.merge_entries, 0, 65536,
            "Lines whose reads other SMs can join, for each cluster; 0 is no merging");
  key.whole("merge_limit", crossbar.merge_limit, 2, 1024, "Reads that one answer from L2 can serve");
  key.number("merge_window", crossbar.merge_window, "cycles", 0, kLongest,
             "How long a read that hits in L2 can be joined");
}

void declare_constant(KeyBuilder& key, const ConstantConfig& constant) {
  key.section("constant");
  key.size("size", constant.size, 64, kMiB, SizeRule::Any, "Each SM's cache of constant memory, in sets of four lines");
  key.size("line_size", constant.line_size, 4, 256, SizeRule::PowerOfTwo, "What a miss brings");
  key.number("latency", constant.latency, "cycles", 1, kLongest, "A hit on one address, from issue to use");
  key.number("turn_latency", constant.turn_latency, "cycles", 0, kLongest, "What each further address adds to that");
  key.number("miss_latency", constant.miss_latency, "cycles", 0, kLongest, "What the misses of a load add to it");
  key.number("miss_interval", constant.miss_interval, "cycles", 0, 1000, "How long a miss holds up other loads");
}

void declare_tlb(KeyBuilder& key, const TlbConfig& tlb) {
  key.section("tlb");
  key.whole("entries", tlb.entries, 0, 256, "Translations that an SM holds for what leaves L1; 0 makes all free");
  key.size("reach", tlb.reach, 4 * kKiB, 4 * kGiB, SizeRule::PowerOfTwo, "The addresses that one covers");
  key.number("miss_interval", tlb.miss_interval, "cycles", 0, 1000, "How long a miss holds up the SM's requests");
}

void declare_l2(KeyBuilder& key, const L2Config& l2) {
  key.section("l2");
  declare_cache(key, l2, 4 * kGiB, "The whole cache, all partitions together; 0 is none", replacement_policy_names);
  key.whole("banks", l2.banks, 1, 4096, "Slices, all together; they scale the rate, not the capacity");
  key.choice("bank_index", l2.bank_index, kIndexings, "How an address finds its bank; as l2.set_index");
  key.size("bank_interleave", l2.bank_interleave, kSectorBytes, kMiB, SizeRule::PowerOfTwo,
           "Consecutive bytes in one bank; at least a line");
  key.number("request_interval", l2.request_interval, "cycles", 0.01, 1000, "A bank's time for one request from an SM");
  key.number("bytes_per_cycle", l2.bytes_per_cycle, "bytes", 1, 4096, "What a bank sends a cycle");
  key.number("write_bytes_per_cycle", l2.write_bytes_per_cycle, "bytes", 1, 4096,
             "What a bank takes in a cycle, after a request's own time");
  key.number("partial_interval", l2.partial_interval, "cycles", 0, 1000,
             "What a bank takes on top of that for a partly written sector, which it must read first");
  key.number("atomic_interval", l2.atomic_interval, "cycles", 0, 1000, "A bank's time for atomics on one sector");
  key.size("atomic_interleave", l2.atomic_interleave, kSectorBytes, kMiB, SizeRule::PowerOfTwo,
           "Consecutive bytes whose atomics one bank works out; at least a line");
  key.number("atomic_latency", l2.atomic_latency, "cycles", 0, 1000, "Between two atomics on the same sector");
  key.whole("partitions", l2.partitions, 1, 2, "With 2, an SM asks its own half, which keeps copies of the other's");
  key.size("partition_interleave", l2.partition_interleave, kLargestLine, kGiB, SizeRule::PowerOfTwo,
           "Consecutive bytes with one home partition");
  key.whole("cluster_sides", l2.cluster_sides, 0, 255,
            "Bit n is the partition that cluster n sits on, and every eighth after it");
  key.number("far_latency", l2.far_latency, "cycles", 0, kLongest, "What a trip to the other partition adds");
  key.number("fabric_bytes_per_cycle", l2.fabric_bytes_per_cycle, "bytes", 1, 1e6, "From one partition to the other");
  key.size("page_size", l2.page_size, 4 * kKiB, kGiB, SizeRule::PowerOfTwoOrZero,
           "Pages of this size lie anywhere in physical memory; 0 keeps them in order");
  key.size("fetch_size", l2.fetch_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "What a read miss fetches, up to a line");
  key.choice("write_policy", l2.write_policy, "back through", "Stores stay until evicted, or go to DRAM at once");
  key.number(
      "partial_share", l2.partial_share, "", 0, 1,
      "The share of a set's ways that may hold a partly written sector; past it, the oldest is filled and written");
  key.flag("cleans_early", l2.cleans_early,
           "Whether any request to a set that is at either share writes a line back, and only clean lines leave");
  key.text("persist_window", l2.persist_window, "An array's name, or BASE+SIZE, whose lines persist; empty for none");
  key.size("persist_size", l2.persist_size, 0, 4 * kGiB, SizeRule::Any,
           "The most that persisting and evict-last lines may hold; 0 is three quarters of the cache");
  key.number("persist_ratio", l2.persist_ratio, "", 0, 1, "The share of the window that persists; the rest streams");
  key.choice("scope", l2.scope, kScopes,
             "The SMs that share one L2; with less than the GPU, each group has an equal part of its size and banks");
}

void declare_level(KeyBuilder& key, const LevelConfig& level) {
  key.choice("position", level.position, "before_l2 after_l2", "Between the SMs and L2, or between L2 and DRAM");
  key.choice("scope", level.scope, kScopes, "The SMs that share one such cache");
  declare_cache(key, level, 4 * kGiB, "Each such cache; 0 is none", replacement_policy_names, true);
  key.whole("banks", level.banks, 1, 4096, "Banks of each such cache; they scale the rate, not the capacity");
  key.number("request_interval", level.request_interval, "cycles", 0.01, 1000, "A bank's time for one request");
  key.number("bytes_per_cycle", level.bytes_per_cycle, "bytes", 1, 4096, "What a bank moves a cycle");
  key.size("fetch_size", level.fetch_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "What a read miss fetches, up to a line");
  key.choice("write_policy", level.write_policy, "back through",
             "Stores stay until evicted, or go on at once and leave a copy");
  key.number("miss_latency", level.miss_latency, "cycles", 0, kLongest,
             "What this cache adds to the latencies of the levels behind it");
  key.flag("takes_victims", level.takes_victims,
           "Whether the cache before it hands over the clean lines that it evicts");
}

void declare_dram(KeyBuilder& key, const DramConfig& dram) {
  key.section("dram");
  key.whole("channels", dram.channels, 1, 4096, "Independent channels; they scale the bandwidth");
  key.number("channel_bandwidth", dram.channel_bandwidth, "GB/s", 0.1, 1e4, "One channel's peak");
  key.number("efficiency", dram.efficiency, "", 0.01, 1, "The share of the peak that a streaming read reaches");
  key.number("latency", dram.latency, "cycles", 1, kLongest, "An unloaded miss, from issue to use; mean of all homes");
  key.size("burst", dram.burst, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "The least that one access occupies the bus for, up to a line");
  key.size("interleave", dram.interleave, kSectorBytes, kMiB, SizeRule::PowerOfTwo,
           "Consecutive bytes in one row of one channel; at least a line");
  key.whole("open_rows", dram.open_rows, 1, 4096, "Rows that a channel keeps open or has requests queued for");
  key.number("activate_ns", dram.activate_ns, "ns", 0, 1000, "Between two row activations of one channel");
  key.number("refresh_ns", dram.refresh_ns, "ns", 0, 1e5,
             "A channel loses what dram.efficiency takes in pauses of this length; 0 spreads the loss evenly");
  key.number("latency_spread", dram.latency_spread, "cycles", 0, kLongest,
             "A read comes up to this much before or after the mean, with the state of its DRAM bank");
  key.number("reordering", dram.reordering, "", 0, 1,
             "The share of its queueing that a read can gain or lose when the controller reorders");
  key.size("write_batch", dram.write_batch, 0, kMiB, SizeRule::Any, "Writes that a channel collects, then drains");
  key.number("turnaround_ns", dram.turnaround_ns, "ns", 0, 1e4, "What the bus loses on each batch of writes");
  key.size("write_buffer", dram.write_buffer, 0, 64 * kMiB, SizeRule::Any,
           "How far a channel can fall behind before a write has to wait");
}

// "l3" of "level.l3.size"; empty for any other key.
std::string level_named_in(const std::string& key) {
  constexpr std::size_t kLongestName = 24;
  const std::vector<std::string_view> parts = split(key, '.');
  if (parts.front() != "level") return "";
  const bool is_name = parts.size() == 3 && !parts[1].empty() && parts[1].size() <= kLongestName &&
                       parts[1].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
  if (!is_name || parts[1] == "l1" || parts[1] == "l2" || parts[1] == "dram") {
    fail(
        "'{}' is not a key of an added level; write it as level.l3.size, with a name of up to {} letters, digits and "
        "'_' other than l1, l2 and dram",
        shorten(key, 60), kLongestName);
  }
  return std::string(parts[1]);
}

}  // namespace

const std::vector<ConfigKey>& config_keys() {
  static const std::vector<ConfigKey> keys = [] {
    const Config prototype;
    KeyBuilder key(prototype);
    declare_gpu(key, prototype.gpu);
    declare_sm(key, prototype.sm);
    declare_pipes(key, prototype.pipes);
    declare_shared(key, prototype.shared);
    declare_l1(key, prototype.l1);
    declare_readonly(key, prototype.readonly);
    declare_constant(key, prototype.constant);
    declare_copy(key, prototype.copy);
    declare_tensor_core(key, prototype.tensor_core);
    declare_crossbar(key, prototype.crossbar);
    declare_tlb(key, prototype.tlb);
    declare_l2(key, prototype.l2);
    declare_dram(key, prototype.dram);
    return key.finish();
  }();
  return keys;
}

const std::vector<ConfigKey>& level_keys(const std::string& level) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<ConfigKey>> by_level;
  const std::scoped_lock lock(mutex);
  std::vector<ConfigKey>& keys = by_level[level];
  if (keys.empty()) {
    LevelConfig prototype;
    prototype.name = level;
    KeyBuilder key(prototype);
    declare_level(key, prototype);
    keys = key.finish();
  }
  return keys;
}

std::vector<std::reference_wrapper<const ConfigKey>> keys_of(const Config& config) {
  std::vector<std::reference_wrapper<const ConfigKey>> keys(config_keys().begin(), config_keys().end());
  for (const LevelConfig& level : config.levels)
    keys.insert(keys.end(), level_keys(level.name).begin(), level_keys(level.name).end());
  return keys;
}

const ConfigKey& find_key(std::string_view name) {
  const std::string level = level_named_in(to_lower(trim(name)));
  const auto& keys = level.empty() ? config_keys() : level_keys(level);
  const auto found = std::ranges::find(keys, to_lower(trim(name)), &ConfigKey::name);
  if (found != keys.end()) return *found;
  std::vector<std::string> names(keys.size());
  std::ranges::transform(keys, names.begin(), &ConfigKey::name);
  fail("unknown key '{}'; the nearest is '{}' ('warpline config h100' lists them all)", shorten(name, 60),
       nearest_name(name.substr(0, 60), names));
}

void assign(Config& config, const ConfigKey& key, std::string_view value) {
  if (key.set(config, value)) return;
  if (key.name == "l1.replacement" && to_lower(trim(value)) == "optimal") {
    fail(
        "l1.replacement cannot be 'optimal': blocks go to other SMs when hits change, so a first pass cannot tell an "
        "L1's future. Give {}, or set l1.perfect=true for a looser bound",
        key.range());
  }
  const bool has_comma = key.type != KeyType::Text && value.find(',') != std::string_view::npos;
  fail("{} cannot be '{}'; give {}{}", key.name, shorten(value, 60), key.range(),
       has_comma ? ", with no comma (decimals take a point)" : "");
}

void set_key(Config& config, std::string_view key, std::string_view value) {
  const ConfigKey& found = find_key(key);
  assign(config, found, value);
  config.changes.push_back(found.name + "=" + value_text(found, config));
}

std::string value_text(const ConfigKey& key, const Config& config) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, key.get(config));
}

}  // namespace warpline
