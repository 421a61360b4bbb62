#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/units.h"
#include "sim/stream/instruction_mix.h"
#include "sim/stream/source.h"

namespace warpline {

// Each field is a key, named as "l1.size". keys.cpp gives its unit, range and meaning.

constexpr Bytes kSectorBytes = 32;  // the unit of all traffic below L1
constexpr Bytes kLargestLine = 16 * kSectorBytes;
constexpr Bytes kAutomatic = ~Bytes{0};

enum class Placement : std::uint8_t { RoundRobin, Neighbours, Tiled };
enum class WarpScheduling : std::uint8_t { FirstCome, LooseRoundRobin, GreedyThenOldest };
enum class Indexing : std::uint8_t { Modulo, Xor, Rotate, Hash, Polynomial };
enum class Prefetching : std::uint8_t { None, NextLine, Stride };
enum class L1WritePolicy : std::uint8_t { Through, Around, Evict, Back };
enum class L2WritePolicy : std::uint8_t { Back, Through };
enum class Scope : std::uint8_t { Gpu, Partition, Cluster };  // the SMs that share one cache
enum class LevelPosition : std::uint8_t { BeforeL2, AfterL2 };

struct GpuConfig {
  std::string name;
  std::string sources;
  std::string validation;
  std::uint32_t compute_capability = 0;
  double clock_mhz = 1000;
  double launch_latency = 4000;
  double code_latency = 0;
  double block_interval = 1.2;
  double dispatch_round = 0;
  std::uint32_t seed = 1;
  Bytes code_prefetch = 64 * kKiB;
  double code_bytes_per_cycle = 128;
  double start_spread = 0;
};

struct SmConfig {
  std::uint32_t count = 1;
  std::uint32_t clusters = 1;
  std::uint32_t warp_size = 32;
  std::uint32_t max_warps = 64;
  std::uint32_t max_blocks = 32;
  std::uint32_t registers = 65536;
  std::uint32_t register_unit = 256;
  std::uint32_t schedulers = 4;
  double issue_interval = 1;
  double instruction_latency = 4;
  double barrier_latency = 20;
  double block_latency = 300;
  double warp_interval = 2;
  double start_spread = 0;
  std::uint32_t burst = 4;
  Placement placement = Placement::RoundRobin;
  std::uint32_t placement_run = 0;
  std::uint32_t cluster_unit = 1;
  double jump_latency = 7;
  double barrier_interval = 2;
  double code_bytes_per_cycle = 5.5;
  double jump_interval = 1.3;
  double operand_interval = 0;
  std::uint32_t loose = 0;
  std::uint32_t queues = 1;
  std::uint32_t queue_entries = 0;
  WarpScheduling scheduler = WarpScheduling::FirstCome;
  std::uint32_t active_warps = 0;
};

struct SharedConfig {
  bool in_l1 = true;
  std::vector<Bytes> sizes = {48 * kKiB};
  Bytes reserved = 0;
  Bytes unit = 256;
  std::uint32_t headroom = 1;
  Bytes headroom_limit = 0;
  std::uint32_t banks = 32;
  Bytes bank_width = 4;
  bool pairs_lanes = true;
  double latency = 30;
  double remote_latency = 190;
  double remote_bytes_per_cycle = 32;
  bool counts_lanes = false;
};

// An SM's engine for bulk and tensor copies (TMA).
struct CopyConfig {
  double latency = 160;
  double landing_latency = 140;
  double start_interval = 50;
  double request_interval = 1;
  double bytes_per_cycle = 104;
  std::uint32_t depth = 400;
};

// What an SM's pipes do in a cycle, by Pipe: lanes, but addresses of constant memory and multiply-adds of a product.
struct PipesConfig {
  std::array<double, kPipes> rates = {128, 64, 64, 64, 128, 16, 32, 0.5, 1365};
};

struct TensorCoreConfig {
  double multiply_adds = 512;
  double latency = 60;
};

// What all caches have in common.
struct CacheConfig {
  bool enabled = true;
  bool perfect = false;
  Bytes size = 0;
  Bytes line_size = 128;
  std::uint32_t ways = 4;
  std::string replacement = "lru";
  Indexing set_index = Indexing::Rotate;
  double latency = 30;
  Prefetching prefetcher = Prefetching::None;
  std::uint32_t prefetch_degree = 1;
  double dirty_share = 1;
  std::string admission = "all";
  std::string added_prefetcher;  // one from add_prefetcher(), in place of `prefetcher`

  bool on() const { return enabled && size > 0; }
  bool needs_future() const { return on() && !perfect && replacement == "optimal"; }
  std::string prefetcher_name() const;
};

constexpr std::uint32_t kMostL1Banks = 8;

struct L1Config : CacheConfig {
  Bytes sector_size = 32;
  Bytes carveout = kAutomatic;
  Bytes reserved = 0;
  bool pooled_data = false;
  bool caches_loads = true;
  L1WritePolicy write_policy = L1WritePolicy::Through;
  L1WritePolicy local_write_policy = L1WritePolicy::Back;
  std::uint32_t coalesce_lanes = 64;
  Bytes coalesce_bytes = 0;
  double lines_per_cycle = 4;
  double bytes_per_cycle = 128;
  Bytes bank_width = 0;
  double request_interval = 1;
  std::uint32_t outstanding = 256;
  std::uint32_t merge_entries = 0;
  std::uint32_t leaving_entries = 0;
  double merge_window = 20;
  double read_merge_window = 0;
  bool takes_prefetches = true;
  std::vector<std::uint64_t> index_masks;
  std::uint32_t banks = 1;
  bool guards_hits = false;
  Bytes local_frame = 4;
};

struct ReadOnlyConfig {
  Bytes size = 0;
  std::uint32_t ways = 4;
  double latency = 100;
};

struct CrossbarConfig {
  double read_bytes_per_cycle = 64;
  double write_bytes_per_cycle = 32;
  double request_interval = 1;
  std::uint32_t merge_entries = 0;
  std::uint32_t merge_limit = 4;
  double merge_window = 300;
};

struct ConstantConfig {
  Bytes size = 2 * kKiB;
  Bytes line_size = 64;
  double latency = 28;
  double turn_latency = 11;
  double miss_latency = 66;
  double miss_interval = 7;
};

// What an SM keeps of the page tables.
struct TlbConfig {
  std::uint32_t entries = 0;
  Bytes reach = 16 * kMiB;
  double miss_interval = 5;
};

struct L2Config : CacheConfig {
  std::uint32_t banks = 1;
  Indexing bank_index = Indexing::Rotate;
  Bytes bank_interleave = 128;
  double request_interval = 1;
  double bytes_per_cycle = 32;
  double write_bytes_per_cycle = 32;
  double atomic_interval = 2;
  Bytes atomic_interleave = 128;
  double atomic_latency = 4;
  std::uint32_t partitions = 1;
  Bytes partition_interleave = 4 * kKiB;
  std::uint32_t cluster_sides = 0xaa;
  double far_latency = 200;
  double fabric_bytes_per_cycle = 2048;
  Bytes page_size = 0;
  Bytes fetch_size = 32;
  L2WritePolicy write_policy = L2WritePolicy::Back;
  double partial_share = 1;
  std::string persist_window;
  Bytes persist_size = 0;
  double persist_ratio = 1;
  Scope scope = Scope::Gpu;
  double partial_interval = 0;
  bool cleans_early = false;
};

// A cache beyond L1 and L2. Its keys are named as "level.l3.size", and its lines are as long as L2's.
struct LevelConfig : CacheConfig {
  LevelConfig() {
    ways = 16;
    latency = 0;
  }

  std::string name;
  LevelPosition position = LevelPosition::AfterL2;
  Scope scope = Scope::Gpu;
  std::uint32_t banks = 16;
  double request_interval = 1;
  double bytes_per_cycle = 64;
  Bytes fetch_size = 32;
  L2WritePolicy write_policy = L2WritePolicy::Through;
  double miss_latency = 0;
  bool takes_victims = false;
};

struct DramConfig {
  std::uint32_t channels = 1;
  double channel_bandwidth = 32;
  double efficiency = 0.92;
  double latency = 500;
  Bytes burst = 32;
  Bytes interleave = 512;
  std::uint32_t open_rows = 64;
  double activate_ns = 0;
  double refresh_ns = 0;
  double latency_spread = 0;
  double reordering = 0;
  Bytes write_batch = 0;
  double turnaround_ns = 0;
  Bytes write_buffer = 4 * kKiB;
};

struct Config {
  GpuConfig gpu;
  SmConfig sm;
  SharedConfig shared;
  L1Config l1;
  ReadOnlyConfig readonly;
  CrossbarConfig crossbar;
  L2Config l2;
  DramConfig dram;

  // Not keys: where the config came from, and what the reader of a report should know about it.
  std::string name;
  std::vector<std::string> changes;  // "l2.size=25MiB", from set_key()
  std::vector<std::string> notes;
  std::string preset;  // the one that it is or extends; a printed config names it, for the keys of later releases

  std::vector<LevelConfig> levels;  // those at one position stand in this order, from the SMs on
  CopyConfig copy;
  TensorCoreConfig tensor_core;
  PipesConfig pipes;
  TlbConfig tlb;
  ConstantConfig constant;
};

// Oldest NVIDIA GPU first.
std::vector<std::string> preset_names();

// A preset, a gpgpusim.config, or a JSON file with comments. A JSON file with no "extends" extends h100, unless it is
// a printed config: that extends the preset whose values it shares most.
Config load_config(const std::string& preset_or_path);

// The preset of a GPU's family, changed to fit what its driver reported. h100 if nothing is known of it.
Config config_for_device(const Device& device);

// Sets one key from text such as "96KiB". Errors name the nearest key, or the key's range.
void set_key(Config& config, std::string_view key, std::string_view value);

// The keys, as "l2.replacement", that ask for the optimal policy in a cache where it has something to decide.
std::vector<std::string> keys_needing_future(const Config& config);

// Refuses combinations of keys that no GPU could have.
void validate(const Config& config);

}  // namespace warpline
