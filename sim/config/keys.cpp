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
  key.text("name", gpu.name, "The name of the card that this config describes");
  key.text("sources", gpu.sources, "Where the config's figures come from");
  key.text("validation", gpu.validation,
           "The hardware counters that the config was checked against; empty if there were none");
  key.whole("compute_capability", gpu.compute_capability, 0, 999,
            "The compute capability, as 90 for 9.0. It is used to find the nearest preset for a captured trace");
  key.number("clock_mhz", gpu.clock_mhz, "MHz", 1, 1e5, "The SM clock. All times in cycles are cycles of this clock");
  key.number("launch_latency", gpu.launch_latency, "cycles", 0, kLongest, "The time that an empty kernel takes");
  key.number("code_latency", gpu.code_latency, "cycles", 0, kLongest,
             "The part of gpu.launch_latency in which blocks are already placed but wait for their first instruction");
  key.size("code_prefetch", gpu.code_prefetch, 0, 16 * kMiB, SizeRule::Any,
           "How much of a kernel's machine code the launch reads into L2. Warps wait for the rest to come from DRAM");
  key.number("code_bytes_per_cycle", gpu.code_bytes_per_cycle, "bytes", 1, 1e6,
             "The rate at which a launch reads its machine code into L2");
  key.number("start_spread", gpu.start_spread, "cycles", 0, kLongest,
             "Each SM gets its first instruction up to this much later than the earliest");
  key.number("block_interval", gpu.block_interval, "cycles", 0, kLongest,
             "The least time between the starts of two blocks, over the whole GPU");
  key.number("dispatch_round", gpu.dispatch_round, "cycles", 0, kLongest,
             "SMs that get room for a block within this time take the next blocks in the order of their clusters");
  key.whole("seed", gpu.seed, 0, 4294967295, "The seed of the random replacement policy");
}

void declare_sm(KeyBuilder& key, const SmConfig& sm) {
  key.section("sm");
  key.whole("count", sm.count, 1, 1024, "The number of streaming multiprocessors (SMs), which AMD calls compute units");
  key.whole("clusters", sm.clusters, 1, 1024,
            "The number of groups of SMs (GPCs). The SMs of one group are wired to the same L2 partition, and their "
            "reads can merge");
  key.whole("cluster_unit", sm.cluster_unit, 1, 1024,
            "The number of neighbouring SMs (a TPC) that always lie in the same cluster");
  key.whole("warp_size", sm.warp_size, 1, 64, "The number of lanes (threads) in a warp");
  key.whole("max_warps", sm.max_warps, 1, 256, "The most warps that can be resident on an SM");
  key.whole("max_blocks", sm.max_blocks, 1, 256, "The most blocks that can be resident on an SM");
  key.whole("registers", sm.registers, 1024, 1 << 24, "The number of 32-bit registers in an SM");
  key.whole("register_unit", sm.register_unit, 1, 4096, "A warp's registers are rounded up to a multiple of this");
  key.whole("schedulers", sm.schedulers, 1, 16,
            "The number of warp schedulers in an SM. Each has an equal share of the registers");
  key.choice("scheduler", sm.scheduler, "first_come lrr gto",
             "Which ready warp goes next: the first to arrive, with a preference for older blocks; loose round robin; "
             "or greedy then oldest");
  key.whole("active_warps", sm.active_warps, 0, 256,
            "Static warp limiting: only this many of an SM's warps may issue, the oldest that are not at a barrier. 0 "
            "is no limit");
  key.number("issue_interval", sm.issue_interval, "cycles", 0, 1000,
             "The time that a warp scheduler takes to issue one instruction");
  key.number(
      "instruction_latency", sm.instruction_latency, "cycles", 0, 1000,
      "The mean time between two instructions of one warp, for inputs that have no stall counts from machine code");
  key.number("jump_latency", sm.jump_latency, "cycles", 0, 1000, "The time that a taken branch adds to its warp");
  key.number("code_bytes_per_cycle", sm.code_bytes_per_cycle, "bytes", 0.01, 1e6,
             "The rate at which an SM fetches machine code that it has not run before");
  key.whole("loose", sm.loose, 0, 1024,
            "The number of SMs, all in one cluster, that get their first blocks out of turn. They take no thread block "
            "cluster larger than sm.cluster_unit");
  key.number("jump_interval", sm.jump_interval, "cycles", 0, 1000,
             "The extra time for which a taken branch holds its warp scheduler");
  key.number("operand_interval", sm.operand_interval, "cycles", 0, 1000,
             "The extra time for which an instruction on integers, doubles or halves holds its warp scheduler, as its "
             "operands wait for register ports");
  key.number("barrier_interval", sm.barrier_interval, "cycles", 0, 1000,
             "The least time between two warps' arrivals at barriers");
  key.number("barrier_latency", sm.barrier_latency, "cycles", 0, kLongest,
             "The time from the last warp's arrival at a barrier to the release of all");
  key.number("block_latency", sm.block_latency, "cycles", 0, kLongest,
             "The time from the end of a block to the start of the next one in its place");
  key.number("warp_interval", sm.warp_interval, "cycles", 0, 1000,
             "The least time between the starts of two warps on one SM");
  key.number(
      "start_spread", sm.start_spread, "cycles", 0, kLongest,
      "Each warp starts up to this much later than its block, as it waits for its first instructions and arguments");
  key.whole("burst", sm.burst, 1, 64, "The most independent accesses that one warp can queue for L1 in a row");
  key.whole("queues", sm.queues, 1, 64,
            "The number of queues in which accesses wait for L1. The schedulers are divided among them, and L1 serves "
            "them in turn");
  key.whole("queue_entries", sm.queue_entries, 0, 4096,
            "The number of accesses that L1's queues hold together. In a full queue, the oldest block gets the next "
            "place. 0 is no limit");
  key.choice("placement", sm.placement, "round_robin neighbours tiled",
             "How blocks are given to SMs: each to the next free SM, in runs of consecutive blocks, or in square tiles "
             "of the grid");
  key.whole("placement_run", sm.placement_run, 0, 65536,
            "The number of blocks in a run or tile of sm.placement; 0 is as many as are resident on an SM");
}

void declare_pipes(KeyBuilder& key, const PipesConfig& pipes) {
  key.section("pipes");
  const auto rate = [&](Pipe pipe, const char* unit, const char* meaning) {
    key.number(name_of(pipe).data(), pipes.rates[static_cast<std::size_t>(pipe)], unit, 0.01, 1e6, meaning);
  };
  rate(Pipe::Float, "lanes",
       "An SM's 32-bit floating-point adds and multiplies per cycle. Integer multiplies use this pipe too");
  rate(Pipe::Multiply, "lanes", "An SM's 32-bit integer multiplies per cycle. One with a 64-bit result counts twice");
  rate(Pipe::Integer, "lanes", "An SM's integer adds, logic operations, shifts, comparisons and moves per cycle");
  rate(Pipe::Double, "lanes", "An SM's 64-bit floating-point adds, multiplies and conversions per cycle");
  rate(Pipe::Half, "lanes", "An SM's adds and multiplies on pairs of 16-bit floats per cycle");
  rate(Pipe::Special, "lanes",
       "An SM's special functions such as rsqrt and exp2, conversions and bit counts per cycle");
  rate(Pipe::Shuffle, "lanes", "An SM's warp shuffles per cycle");
  rate(Pipe::Constant, "", "The distinct addresses that an SM loads from constant memory per cycle");
  rate(Pipe::Tensor, "", "An SM's 16-bit multiply-adds per cycle in mma and wmma instructions");
}

void declare_shared(KeyBuilder& key, const SharedConfig& shared) {
  key.section("shared");
  key.flag("in_l1", shared.in_l1, "Whether shared memory is carved out of l1.size");
  key.sizes("sizes", shared.sizes, 64 * kMiB, "The sizes that an SM's shared memory can take");
  key.size("reserved", shared.reserved, 0, kMiB, SizeRule::Any, "The shared memory that the system adds to each block");
  key.size("unit", shared.unit, 1, kMiB, SizeRule::Any, "A block's shared memory is rounded up to a multiple of this");
  key.whole("headroom", shared.headroom, 1, 16,
            "An automatic carve-out makes room for this many times as many blocks as are resident");
  key.size("headroom_limit", shared.headroom_limit, 0, 64 * kMiB, SizeRule::Any,
           "Headroom never raises the carve-out beyond this size");
  key.whole("banks", shared.banks, 1, 128, "The number of banks. Consecutive 4-byte words lie in consecutive banks");
  key.size("bank_width", shared.bank_width, 4, 16, SizeRule::PowerOfTwo,
           "The bytes that one bank delivers in a pass (wavefront)");
  key.flag(
      "pairs_lanes", shared.pairs_lanes,
      "Whether a load of more than 4 bytes a lane takes half the passes when pairs of lanes read the same address");
  key.flag("counts_lanes", shared.counts_lanes,
           "Whether lanes that each add 1 to the same word, and ignore the result, are served in one pass");
  key.number("latency", shared.latency, "cycles", 1, kLongest,
             "The time from issue to use of a load with no bank conflict");
  key.number("remote_latency", shared.remote_latency, "cycles", 1, kLongest,
             "The time from issue to use of a load from another block's shared memory. A signal to another block takes "
             "half of it");
  key.number("remote_bytes_per_cycle", shared.remote_bytes_per_cycle, "bytes", 1, 4096,
             "The rate at which an SM moves data to and from the shared memory of other SMs");
}

void declare_copy(KeyBuilder& key, const CopyConfig& copy) {
  key.section("copy");
  key.number("latency", copy.latency, "cycles", 0, kLongest,
             "The time from the issue of a bulk or tensor copy (TMA) to its first request");
  key.number("landing_latency", copy.landing_latency, "cycles", 0, kLongest,
             "The time from the last reply to a copy into shared memory until the copy counts as done");
  key.number("start_interval", copy.start_interval, "cycles", 0, 1000,
             "The least time between the starts of two copies");
  key.number("request_interval", copy.request_interval, "cycles", 0, 1000,
             "The time between two requests of the copy engine. Each is for the part of one row that lies in one line");
  key.number("bytes_per_cycle", copy.bytes_per_cycle, "bytes", 1, 4096,
             "The rate of the link from L2 to the SM for copies, in place of crossbar.read_bytes_per_cycle");
  key.whole("depth", copy.depth, 1, 65536, "The most requests that the copy engine can have in flight");
}

void declare_tensor_core(KeyBuilder& key, const TensorCoreConfig& core) {
  key.section("tensor_core");
  key.number("multiply_adds", core.multiply_adds, "", 1, 1e6,
             "One tensor core's 16-bit multiply-adds per cycle in a warp group's matrix product (wgmma). Each warp "
             "scheduler has one core");
  key.number("latency", core.latency, "cycles", 0, kLongest,
             "The time from the end of a tensor core's work on a product to the use of its result");
}

void declare_cache(KeyBuilder& key, const CacheConfig& cache, Bytes largest, const char* size_meaning,
                   std::vector<std::string> (*replacements)(), bool is_added = false) {
  key.flag("enabled", cache.enabled, "If false, every access bypasses this cache");
  key.flag("perfect", cache.perfect,
           "If true, every access to this cache hits, which bounds what any size or policy could gain");
  key.size("size", cache.size, 0, largest, SizeRule::Any, size_meaning);
  if (!is_added)
    key.size("line_size", cache.line_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
             "The size of a cache line, which is what one tag covers");
  key.whole("ways", cache.ways, 1, 16384,
            "The associativity: the number of lines in a set. The number of sets is rounded down");
  key.policy("replacement", cache.replacement, replacements,
             "The replacement policy, which chooses the line to evict from a full set");
  key.choice("set_index", cache.set_index, kIndexings,
             "The function that maps a line to its set: modulo, Fermi's xor, consecutive sets from a hashed start, a "
             "full hash, or a binary polynomial");
  key.number("latency", cache.latency, "cycles", is_added ? 0 : 1, kLongest,
             "The time from issue to use of a load that hits in this cache, on an idle GPU");
  key.prefetcher("prefetcher", cache,
                 "The prefetcher: none, one that fetches the lines after a miss, or one that runs ahead of an "
                 "instruction with a constant stride");
  key.whole("prefetch_degree", cache.prefetch_degree, 1, 16, "How many lines or strides the prefetcher runs ahead");
  key.number("dirty_share", cache.dirty_share, "", 0, 1,
             "The share of a set's ways that may be dirty, that is, hold stores that have not been written back");
  key.policy("admission", cache.admission, admission_policy_names,
             "The admission policy, which decides whether a missing line is allocated or bypasses the cache");
}

void declare_l1(KeyBuilder& key, const L1Config& l1) {
  key.section("l1");
  declare_cache(key, l1, 64 * kMiB,
                "The size of each SM's L1, including shared memory if shared.in_l1 is true; 0 is no L1",
                online_policy_names);
  key.size("sector_size", l1.sector_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "The bytes that a miss fills. If it equals the line size, L1 has no sectors");
  key.size("carveout", l1.carveout, 0, 64 * kMiB, SizeRule::OrAutomatic,
           "The part of each SM's storage that is shared memory. With auto, it follows the kernel's need and leaves "
           "some cache");
  key.size("reserved", l1.reserved, 0, kMiB, SizeRule::Any,
           "The part of L1's storage that is never available as cache");
  key.flag("pooled_data", l1.pooled_data,
           "Whether the tags cover all of l1.size whatever the carve-out, while lines take their data from a pool of "
           "what the carve-out leaves");
  key.masks("index_masks", l1.index_masks,
            "For set_index=polynomial, a mask for each index bit: the bits of the line's number that are xored to give "
            "it. Used only if n masks match 2^n sets");
  key.whole("banks", l1.banks, 1, kMostL1Banks,
            "The number of banks, each with an equal share of the sets, tag lookups and data. If it does not divide "
            "the sets, 1 is used");
  key.flag("guards_hits", l1.guards_hits, "With lru, whether the lines of a set's last two hits are evicted last");
  key.flag("caches_loads", l1.caches_loads, "Whether plain global loads are cached in L1");
  key.flag("takes_prefetches", l1.takes_prefetches,
           "Whether a prefetch instruction can fill L1. If not, it fills only L2");
  key.choice("write_policy", l1.write_policy, kL1WritePolicies,
             "What a global store does: write through and allocate, write through without allocating (around), write "
             "through and evict the line, or write back");
  key.choice("local_write_policy", l1.local_write_policy, kL1WritePolicies,
             "What a store to local memory does, with the values of l1.write_policy");
  key.size("local_frame", l1.local_frame, 4, 64 * kKiB, SizeRule::Any,
           "The bytes of each thread's local memory that are laid out together with those of its warp, before the next "
           "warp's begin");
  key.whole("coalesce_lanes", l1.coalesce_lanes, 1, 64, "The most lanes whose accesses are coalesced together");
  key.size("coalesce_bytes", l1.coalesce_bytes, 16, 4096, SizeRule::PowerOfTwoOrZero,
           "Wide accesses are coalesced in groups of lanes that together ask for this many bytes; 0 is no limit");
  key.number("lines_per_cycle", l1.lines_per_cycle, "lines", 0.01, 64, "The tag lookups that L1 makes per cycle");
  key.number("bytes_per_cycle", l1.bytes_per_cycle, "bytes", 1, 4096, "The data that L1 moves per cycle");
  key.size("bank_width", l1.bank_width, 4, 32, SizeRule::PowerOfTwoOrZero,
           "The width of a column of L1's data. Lanes that want the same column of different lines conflict; 0 turns "
           "such conflicts off");
  key.number("request_interval", l1.request_interval, "cycles", 0.01, 1000,
             "The least time for which a request, or one pass over the banks of shared memory, holds L1's pipeline");
  key.whole("outstanding", l1.outstanding, 1, 16384,
            "The most requests that an SM may have in flight to L2, like the number of MSHRs");
  key.whole("merge_entries", l1.merge_entries, 0, 64,
            "How many of the newest requests that wait to leave the SM can be joined by a later one to the same line");
  key.whole("leaving_entries", l1.leaving_entries, 0, 256,
            "How many older requests wait behind l1.merge_entries. A store to the line of such a store misses, and "
            "drops the line's other data");
  key.number("merge_window", l1.merge_window, "cycles", 0, kLongest,
             "How long an outgoing store waits for another store to join it");
  key.number("read_merge_window", l1.read_merge_window, "cycles", 0, kLongest,
             "How long an outgoing read can be joined by another read of the same line");
}

void declare_readonly(KeyBuilder& key, const ReadOnlyConfig& readonly) {
  key.section("readonly");
  key.size("size", readonly.size, 0, kMiB, SizeRule::Any,
           "The size of a separate cache for read-only loads (__ldg); 0 sends them to L1");
  key.whole("ways", readonly.ways, 1, 16384, "The associativity: the number of lines in a set");
  key.number("latency", readonly.latency, "cycles", 1, kLongest,
             "The time from issue to use of a load that hits in this cache, on an idle GPU");
}

void declare_crossbar(KeyBuilder& key, const CrossbarConfig& crossbar) {
  key.section("crossbar");
  key.number("read_bytes_per_cycle", crossbar.read_bytes_per_cycle, "bytes", 1, 4096,
             "The data that the link from L2 to one SM carries per cycle");
  key.number("write_bytes_per_cycle", crossbar.write_bytes_per_cycle, "bytes", 1, 4096,
             "The data that the link from one SM to L2 carries per cycle");
  key.number("request_interval", crossbar.request_interval, "cycles", 0, 1000,
             "The time for which a request holds its SM's link to L2, not counting any data");
  key.whole("merge_entries", crossbar.merge_entries, 0, 65536,
            "The number of lines, for each cluster, whose reads in flight other SMs can join; 0 turns merging off");
  key.whole("merge_limit", crossbar.merge_limit, 2, 1024, "The most reads that one reply from L2 can serve");
  key.number("merge_window", crossbar.merge_window, "cycles", 0, kLongest,
             "How long a read that hits in L2 can be joined by other reads. A miss can be joined until its data "
             "arrives, and this much longer");
}

void declare_constant(KeyBuilder& key, const ConstantConfig& constant) {
  key.section("constant");
  key.size("size", constant.size, 64, kMiB, SizeRule::Any, "The size of each SM's constant cache, which has four ways");
  key.size("line_size", constant.line_size, 4, 256, SizeRule::PowerOfTwo, "The bytes that a miss fetches");
  key.number("latency", constant.latency, "cycles", 1, kLongest,
             "The time from issue to use of a load that hits, if all its lanes want one address");
  key.number("turn_latency", constant.turn_latency, "cycles", 0, kLongest,
             "The latency that each further distinct address adds to a load");
  key.number("miss_latency", constant.miss_latency, "cycles", 0, kLongest,
             "The latency that a load adds if any of its addresses miss");
  key.number("miss_interval", constant.miss_interval, "cycles", 0, 1000,
             "How long each miss holds up other loads from constant memory");
}

void declare_tlb(KeyBuilder& key, const TlbConfig& tlb) {
  key.section("tlb");
  key.whole("entries", tlb.entries, 0, 256,
            "The number of address translations that an SM's TLB holds, for requests that leave L1; 0 makes "
            "translation free");
  key.size("reach", tlb.reach, 4 * kKiB, 4 * kGiB, SizeRule::PowerOfTwo,
           "The range of addresses that one TLB entry covers");
  key.number("miss_interval", tlb.miss_interval, "cycles", 0, 1000, "How long a TLB miss holds up the SM's requests");
}

void declare_l2(KeyBuilder& key, const L2Config& l2) {
  key.section("l2");
  declare_cache(key, l2, 4 * kGiB, "The size of L2, with all partitions together; 0 is no L2",
                replacement_policy_names);
  key.whole("banks", l2.banks, 1, 4096,
            "The number of L2 banks (slices) in all partitions together. They change the bandwidth, not the capacity");
  key.choice("bank_index", l2.bank_index, kIndexings,
             "The function that maps an address to its bank, with the values of l2.set_index");
  key.size("bank_interleave", l2.bank_interleave, kSectorBytes, kMiB, SizeRule::PowerOfTwo,
           "The consecutive bytes that lie in one bank; at least a line");
  key.number("request_interval", l2.request_interval, "cycles", 0.01, 1000,
             "The time that a bank takes for one request from an SM");
  key.number("bytes_per_cycle", l2.bytes_per_cycle, "bytes", 1, 4096, "The data that a bank sends per cycle");
  key.number("write_bytes_per_cycle", l2.write_bytes_per_cycle, "bytes", 1, 4096,
             "The store data that a bank accepts per cycle, after l2.request_interval");
  key.number("partial_interval", l2.partial_interval, "cycles", 0, 1000,
             "The extra time that a bank takes for a store to part of a sector, which it must read first");
  key.number("atomic_interval", l2.atomic_interval, "cycles", 0, 1000,
             "The time that a bank takes for the atomics of one request on one sector");
  key.size("atomic_interleave", l2.atomic_interleave, kSectorBytes, kMiB, SizeRule::PowerOfTwo,
           "The consecutive bytes whose atomics the same bank executes; at least a line");
  key.number("atomic_latency", l2.atomic_latency, "cycles", 0, 1000,
             "The least time between two atomics on the same sector");
  key.whole("partitions", l2.partitions, 1, 2,
            "The number of partitions. With 2, an SM always asks its own half, which keeps copies of lines from the "
            "other half");
  key.size("partition_interleave", l2.partition_interleave, kLargestLine, kGiB, SizeRule::PowerOfTwo,
           "The consecutive bytes that have the same home partition");
  key.whole("cluster_sides", l2.cluster_sides, 0, 255,
            "A bit mask: bit n is the partition to which cluster n is wired. It repeats every eight clusters");
  key.number("far_latency", l2.far_latency, "cycles", 0, kLongest,
             "The latency that a trip to the other partition and back adds");
  key.number("fabric_bytes_per_cycle", l2.fabric_bytes_per_cycle, "bytes", 1, 1e6,
             "The data that the link between the partitions (the fabric) carries per cycle in each direction");
  key.size(
      "page_size", l2.page_size, 4 * kKiB, kGiB, SizeRule::PowerOfTwoOrZero,
      "Pages of this size are scattered in physical memory, so they load the sets unevenly; 0 keeps them in order");
  key.size("fetch_size", l2.fetch_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "The bytes that a read miss fetches, up to a line");
  key.choice("write_policy", l2.write_policy, "back through",
             "Whether L2 keeps stores until it writes them back, or writes them through to DRAM at once");
  key.number("partial_share", l2.partial_share, "", 0, 1,
             "The share of a set's ways that may hold a partly written sector. Beyond it, the oldest is completed from "
             "DRAM and written back");
  key.flag("cleans_early", l2.cleans_early,
           "Whether any request to a set that has reached l2.dirty_share or l2.partial_share writes a line back, and "
           "misses prefer to evict clean lines");
  key.text("persist_window", l2.persist_window,
           "An array's name, or BASE+SIZE, whose lines are evicted last, as with CUDA's access policy window; empty "
           "for none");
  key.size("persist_size", l2.persist_size, 0, 4 * kGiB, SizeRule::Any,
           "The most of L2 that persisting and evict-last lines may hold; 0 is three quarters of the cache");
  key.number("persist_ratio", l2.persist_ratio, "", 0, 1,
             "The share of l2.persist_window that persists. The rest is evicted first");
  key.choice("scope", l2.scope, kScopes,
             "Which SMs share one L2. If not the whole GPU, each group gets an equal part of l2.size and l2.banks");
}

void declare_level(KeyBuilder& key, const LevelConfig& level) {
  key.choice("position", level.position, "before_l2 after_l2",
             "Whether the level lies between the SMs and L2, or between L2 and DRAM");
  key.choice("scope", level.scope, kScopes,
             "Which SMs share one cache of this level: all, those of one L2 partition, or those of one cluster");
  declare_cache(key, level, 4 * kGiB, "The size of each cache of this level; 0 turns the level off",
                replacement_policy_names, true);
  key.whole("banks", level.banks, 1, 4096,
            "The number of banks in each cache of this level. They change the bandwidth, not the capacity");
  key.number("request_interval", level.request_interval, "cycles", 0.01, 1000,
             "The time that a bank takes for one request");
  key.number("bytes_per_cycle", level.bytes_per_cycle, "bytes", 1, 4096, "The data that a bank moves per cycle");
  key.size("fetch_size", level.fetch_size, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "The bytes that a read miss fetches, up to a line");
  key.choice(
      "write_policy", level.write_policy, "back through",
      "Whether the cache keeps stores until it writes them back, or writes them through at once and keeps a copy");
  key.number("miss_latency", level.miss_latency, "cycles", 0, kLongest,
             "The latency that a miss in this cache adds to that of the levels behind it");
  key.flag("takes_victims", level.takes_victims,
           "Whether the cache before this one hands over the clean lines that it evicts, as to a victim cache");
}

void declare_dram(KeyBuilder& key, const DramConfig& dram) {
  key.section("dram");
  key.whole("channels", dram.channels, 1, 4096,
            "The number of independent channels. The total bandwidth is proportional to it");
  key.number("channel_bandwidth", dram.channel_bandwidth, "GB/s", 0.1, 1e4, "The peak bandwidth of one channel");
  key.number("efficiency", dram.efficiency, "", 0.01, 1,
             "The share of the peak bandwidth that a streaming read reaches");
  key.number(
      "latency", dram.latency, "cycles", 1, kLongest,
      "The time from issue to use of a load that is served by DRAM, on an idle GPU, averaged over both L2 partitions");
  key.size("burst", dram.burst, kSectorBytes, kLargestLine, SizeRule::PowerOfTwo,
           "An access holds the bus for at least the time of this many bytes, up to a line");
  key.size("interleave", dram.interleave, kSectorBytes, kMiB, SizeRule::PowerOfTwo,
           "The consecutive bytes that lie in one row of one channel; at least a line");
  key.whole("open_rows", dram.open_rows, 1, 4096,
            "The number of rows that a channel keeps open or has requests queued for. An access to any other row must "
            "activate it");
  key.number("activate_ns", dram.activate_ns, "ns", 0, 1000,
             "The least time between two row activations in one channel");
  key.number("refresh_ns", dram.refresh_ns, "ns", 0, 1e5,
             "The length of a refresh pause. Pauses take the share of time that dram.efficiency leaves out; 0 slows "
             "all accesses evenly instead");
  key.number("latency_spread", dram.latency_spread, "cycles", 0, kLongest,
             "A read's latency varies by up to this much around the mean, which stands for the state of its DRAM bank");
  key.number(
      "reordering", dram.reordering, "", 0, 1,
      "The share of its time in the queue that a read can gain or lose, which stands for the controller's reordering");
  key.size("write_batch", dram.write_batch, 0, kMiB, SizeRule::Any,
           "The bytes of writes that a channel collects before it sends them over the bus together");
  key.number("turnaround_ns", dram.turnaround_ns, "ns", 0, 1e4,
             "The time that the bus loses in turning round for each batch of writes");
  key.size("write_buffer", dram.write_buffer, 0, 64 * kMiB, SizeRule::Any,
           "How many bytes of work a channel can have queued before a write has to wait");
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
