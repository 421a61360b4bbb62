#include "sim/config/gpgpusim.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/text_decoder.h"
#include "sim/config/gpgpusim_options.h"
#include "sim/config/keys.h"

namespace warpline {
namespace {

// kind:sets:line:ways,replacement:write:allocate:write_allocate:index,mshr:entries:merges,...
struct GpgpusimCache {
  std::string option;
  bool sectored = false;
  double sets = 0;  // 0 for "none"
  double line = 0;
  double ways = 0;
  char replacement = 'L';
  char write = 'B';
  char write_allocate = 'N';
  char index = 'L';
  double misses = 0;
};

std::optional<GpgpusimCache> read_gpgpusim_cache(GpgpusimOptions& options, const std::string& option) {
  const std::optional<std::string> text = options.text(option);
  if (!text) return std::nullopt;
  GpgpusimCache cache{option};
  if (*text == "none") return cache;
  const std::vector<std::string_view> groups = split(*text, ',');
  std::vector<std::string_view> shape = split(groups[0], ':');
  if (shape.size() == 3) shape.insert(shape.begin(), "N");  // GPGPU-Sim 3 has no sectors
  const std::vector<std::string_view> policies = split(groups.size() > 1 ? groups[1] : "", ':');
  if (shape.size() != 4 || (shape[0] != "N" && shape[0] != "S") || policies.size() < 2) {
    options.refuse(option, "this is not a cache; write 'none' or, for example, S:4:128:64,L:T:m:L:L,A:512:8,16:0,32");
  }
  cache.sectored = shape[0] == "S";
  cache.sets = options.number_in(option, shape[1]);
  cache.line = options.number_in(option, shape[2]);
  cache.ways = options.number_in(option, shape[3]);
  const auto letter = [&](std::size_t i, char usual) {
    return i < policies.size() && !policies[i].empty() ? policies[i][0] : usual;
  };
  cache.replacement = letter(0, '?');
  cache.write = letter(1, '?');
  cache.write_allocate = letter(3, 'N');
  cache.index = letter(4, 'L');
  if (const auto misses = split(groups.size() > 2 ? groups[2] : "", ':'); misses.size() > 1) {
    cache.misses = options.number_in(option, misses[1]);
  }
  return cache;
}

class GpgpusimImport {
 public:
  GpgpusimImport(std::string_view text, const std::filesystem::path& path)
      : options_(text, path.string()),
        l1_(read_gpgpusim_cache(options_, "cache:dl1")),
        l2_(read_gpgpusim_cache(options_, "cache:dl2")),
        base_(l1_ && l1_->sets > 0 && !l1_->sectored ? "fermi" : "v100"),
        config_(load_config(base_)) {
    // Each GPU's file has the same name, in a folder of its own.
    const std::string folder = path.parent_path().filename().string();
    config_.name = path.stem() == "gpgpusim" && !folder.empty() && folder[0] != '.' ? folder : path.stem().string();
    config_.gpu.name = config_.name;
    config_.gpu.sources = fmt::format("Imported from {}; the rest is {}'s.", path.filename().string(), base_);
    config_.gpu.validation.clear();
    // The fermi preset counts cycles of the shader clock. GPGPU-Sim counts the caches', which are twice as long.
    if (base_ == "fermi") {
      config_.gpu.clock_mhz /= 2;
      speed_up("", 2);
    }
  }

  Config finish() {
    carry_cores();
    carry_l1();
    carry_l2_and_dram();
    carry_times();
    for (const char* habit : {"flush_l1_cache", "perf_sim_memcpy"}) {
      if (options_.number(habit) == 0) lost_.push_back(fmt::format("-gpgpu_{} 0", habit));
    }
    for (std::string& name : options_.unused()) lost_.push_back(std::move(name));
    config_.notes.push_back(
        fmt::format("Imported from GPGPU-Sim. What its file does not set is {}'s, and latencies are "
                    "sums of its fixed delays, so they may be short.",
                    base_));
    if (!lost_.empty()) config_.notes.push_back("Could not carry over: " + join(lost_, ", ") + ".");
    return std::move(config_);
  }

 private:
  void set(std::string_view key, const auto& value, const std::string& option) {
    try {
      assign(config_, find_key(key), fmt::format("{}", value));
    } catch (const Error& error) {
      options_.refuse(option, error.what());
    }
  }

  // Multiplies the rates and divides the times of the keys that start with `prefix`.
  void speed_up(std::string_view prefix, double factor) {
    for (const ConfigKey& key : config_keys()) {
      const bool is_rate = key.name.ends_with("_per_cycle");
      if (!key.name.starts_with(prefix) || (!is_rate && key.unit != "cycles")) continue;
      const double value = std::get<double>(key.get(config_));
      assign(config_, key,
             fmt::format("{}", std::clamp(is_rate ? value * factor : value / factor, key.least, key.most)));
    }
  }

  void copy(const std::string& option, std::string_view key) {
    if (const std::optional<double> value = options_.number(option)) set(key, *value, option);
  }

  std::vector<double> numbers(const std::string& option, char separator, std::size_t least) {
    std::vector<double> values;
    const std::optional<std::string> text = options_.text(option);
    if (!text) return values;
    for (const std::string_view part : split(*text, separator)) values.push_back(options_.number_in(option, part));
    if (values.size() < least)
      options_.refuse(option, fmt::format("give {} numbers, parted by '{}'", least, separator));
    return values;
  }

  // Sets a key from one of a cache's letters.
  void choose(std::string_view key, char letter, std::initializer_list<std::pair<char, const char*>> choices,
              const GpgpusimCache& cache, const char* what) {
    for (const auto& [known, value] : choices) {
      if (letter == known) return set(key, value, cache.option);
    }
    lost_.push_back(fmt::format("{} '{}' of -gpgpu_{}", what, printable({&letter, 1}), cache.option));
  }

  void carry_cores() {
    const double clusters = options_.number("n_clusters").value_or(10);
    set("sm.count", clusters * options_.number("n_cores_per_cluster").value_or(3), "n_clusters");
    if (const auto pipeline = numbers("shader_core_pipeline", ':', 2); !pipeline.empty()) {
      set("sm.warp_size", pipeline[1], "shader_core_pipeline");
      set("sm.max_warps", pipeline[0] / pipeline[1], "shader_core_pipeline");
    }
    copy("shader_cta", "sm.max_blocks");
    copy("shader_registers", "sm.registers");
    copy("num_sched_per_core", "sm.schedulers");
    copy("shmem_num_banks", "shared.banks");
    if (const auto major = options_.number("compute_capability_major")) {
      set("gpu.compute_capability", *major * 10 + options_.number("compute_capability_minor").value_or(0),
          "compute_capability_major");
    }
  }

  void carry_cache(const std::string& level, const GpgpusimCache& cache, double copies) {
    if (cache.sets == 0) return set(level + ".enabled", false, cache.option);
    set(level + ".size", cache.sets * cache.line * cache.ways * copies, cache.option);
    set(level + ".line_size", cache.line, cache.option);
    set(level + ".ways", cache.ways, cache.option);
    set(level == "l1" ? "l1.sector_size" : "l2.fetch_size", cache.sectored ? kSectorBytes : cache.line, cache.option);
    choose(level + ".replacement", cache.replacement, {{'L', "lru"}, {'F', "fifo"}}, cache, "replacement");
    set(level + ".set_index", "hash", cache.option);
    choose(level + ".set_index", cache.index, {{'L', "modulo"}, {'X', "xor"}}, cache, "the exact hash");
    lost_.push_back(fmt::format("the allocation timing and queues of -gpgpu_{}", cache.option));
  }

  void carry_l1() {
    config_.l1.reserved = 0;
    config_.l1.carveout = kAutomatic;
    config_.l1.caches_loads = options_.number("gmem_skip_l1d").value_or(0) == 0;
    if (l1_) carry_cache("l1", *l1_, 1);
    if (l1_ && l1_->sets > 0) {
      const char* through = l1_->write_allocate == 'N' ? "around" : "through";
      choose("l1.write_policy", l1_->write, {{'T', through}, {'B', "back"}, {'E', "evict"}, {'L', "evict"}}, *l1_,
             "write policy");
      config_.l1.local_write_policy = l1_->write == 'L' ? L1WritePolicy::Back : config_.l1.write_policy;
      if (l1_->misses > 0) set("l1.outstanding", l1_->misses, l1_->option);
    }
    if (options_.number("adaptive_cache_config").value_or(0) == 0) {
      config_.shared.in_l1 = !l1_;
      return copy("shmem_size", "shared.sizes");
    }
    config_.shared.in_l1 = true;
    const std::optional<double> unified = options_.number("unified_l1d_size");
    if (unified) {
      set("l1.size", *unified * kKiB, "unified_l1d_size");
    } else {
      set("l1.size", config_.l1.size + options_.number("shmem_size").value_or(0), "shmem_size");
    }
    std::vector<std::string> sizes;
    for (const double size : numbers("shmem_option", ',', 1)) sizes.push_back(fmt::format("{}KiB", size));
    if (!sizes.empty()) set("shared.sizes", join(sizes, ","), "shmem_option");
  }

  void carry_l2_and_dram() {
    const double channels = options_.number("n_mem").value_or(8);
    const double slices = channels * options_.number("n_sub_partition_per_mchannel").value_or(1);
    set("dram.channels", channels, "n_mem");
    set("l2.banks", slices, "n_sub_partition_per_mchannel");
    if (l2_) carry_cache("l2", *l2_, slices);
    if (l2_ && l2_->sets > 0)
      choose("l2.write_policy", l2_->write, {{'B', "back"}, {'T', "through"}}, *l2_, "write policy");
    if (const std::optional<double> indexing = options_.number("memory_partition_indexing")) {
      config_.l2.bank_index = *indexing == 0 ? Indexing::Modulo : *indexing == 1 ? Indexing::Xor : Indexing::Hash;
      if (*indexing > 1) lost_.emplace_back("the exact hash of -gpgpu_memory_partition_indexing");
    }
  }

  void carry_times() {
    if (const auto clocks = numbers("clock_domains", ':', 4); !clocks.empty()) {
      set("gpu.clock_mhz", clocks[0], "clock_domains");
      if (clocks[1] == 0 || clocks[2] == 0) options_.refuse("clock_domains", "a clock cannot be 0; correct it");
      speed_up("crossbar.", clocks[1] / clocks[0]);
      speed_up("l2.", clocks[2] / clocks[0]);
      if (const std::optional<double> bus = options_.number("dram_buswidth")) {
        const double bytes_a_clock = *bus * options_.number("n_mem_per_ctrlr").value_or(1) *
                                     options_.number("dram_data_command_freq_ratio").value_or(2);
        set("dram.channel_bandwidth", bytes_a_clock * clocks[3] / 1000, "dram_buswidth");
      }
    }
    copy("kernel_launch_latency", "gpu.launch_latency");
    copy("smem_latency", "shared.latency");
    copy("l1_latency", "l1.latency");
    // GPGPU-Sim's delays are added on the way down; ours are totals.
    set("l2.latency", config_.l1.latency + options_.number("l2_rop_latency").value_or(85), "l2_rop_latency");
    set("dram.latency", config_.l2.latency + options_.number("dram_latency").value_or(30), "dram_latency");
  }

  GpgpusimOptions options_;
  std::optional<GpgpusimCache> l1_;
  std::optional<GpgpusimCache> l2_;
  std::string base_;
  Config config_;
  std::vector<std::string> lost_;
};

}  // namespace

bool is_gpgpusim_config(std::string_view text) {
  for (const std::string_view line : split_lines(text)) {
    const std::string_view start = trim(line);
    if (start.empty() || start.starts_with('#')) continue;
    return start.size() > 1 && start[0] == '-' && std::isalpha(static_cast<unsigned char>(start[1])) != 0;
  }
  return false;
}

Config from_gpgpusim(std::string_view text, const std::filesystem::path& path) {
  return GpgpusimImport(text, path).finish();
}

}  // namespace warpline
