#include "sim/base/error.h"
#include "sim/config/floor_plan.h"
#include "sim/config/keys.h"

namespace warpline {
namespace {

// Tags and their state take about 20 bytes a line of the host's memory.
constexpr std::uint64_t kMostLines = std::uint64_t{1} << 25U;

void check_holds_a_set(const std::string& cache, Bytes size, std::uint32_t ways, Bytes line_size,
                       std::uint32_t copies) {
  if (size >= ways * line_size * copies) return;
  fail("{0}.size ({1}) is less than one set of {2} ways of {3}-byte lines{4}; raise {0}.size or lower {0}.ways", cache,
       format_size(size), ways, line_size, copies > 1 ? " in each of its parts" : "");
}

void check_future_is_knowable(const std::string& cache, const CacheConfig& keys, Scope scope) {
  if (!keys.needs_future() || scope == Scope::Gpu) return;
  fail(
      "{0}.replacement=optimal needs a cache that all SMs share, because blocks go to other SMs when hits change; set "
      "{0}.scope=gpu, or choose another policy",
      cache);
}

}  // namespace

std::vector<std::string> keys_needing_future(const Config& config) {
  std::vector<std::string> keys;
  if (config.l2.needs_future()) keys.emplace_back("l2.replacement");
  for (const LevelConfig& level : config.levels) {
    if (level.needs_future()) keys.push_back("level." + level.name + ".replacement");
  }
  return keys;
}

void validate(const Config& config) {
  // A program that links the library can put anything in a field.
  Config scratch;
  for (const LevelConfig& level : config.levels) find_key("level." + level.name + ".size");
  for (const ConfigKey& key : keys_of(config)) assign(scratch, key, value_text(key, config));
  if (scratch.levels.size() != config.levels.size()) fail("two added levels have one name; rename one");
  if (config.levels.size() > kMostAddedLevels) {
    fail("the config adds {} levels, past the limit of {}; check that each is always spelt the same",
         config.levels.size(), kMostAddedLevels);
  }

  const L1Config& l1 = config.l1;
  const L2Config& l2 = config.l2;
  if (l1.on()) check_holds_a_set("l1", l1.size, l1.ways, l1.line_size, 1);
  if (l2.on()) check_holds_a_set("l2", l2.size, l2.ways, l2.line_size, l2_count(config));
  if (l2.scope != Scope::Gpu && l2.partitions > 1)
    fail("l2.scope gives each group of SMs its own L2, which cannot have partitions; set l2.partitions=1");
  check_future_is_knowable("l2", l2, l2.scope);
  std::uint64_t added_lines = 0;
  for (const LevelConfig& level : config.levels) {
    if (!level.on()) continue;
    check_holds_a_set("level." + level.name, level.size, level.ways, l2.line_size, 1);
    check_future_is_knowable("level." + level.name, level, level.scope);
    if (level.latency < 1)
      fail("level.{0} has no latency; set level.{0}.latency to the cycles from issue to use of a hit", level.name);
    added_lines += level.size / l2.line_size * groups_in(config, level.scope);
  }
  if (config.readonly.size > 0) {
    check_holds_a_set("readonly", config.readonly.size, config.readonly.ways, l1.line_size, 1);
  }
  if (l1.on() && config.shared.in_l1 && l1.carveout != kAutomatic && l1.carveout > l1.size) {
    fail("l1.carveout ({}) is larger than l1.size ({}), which includes it; lower it, or set l1.carveout=auto",
         format_size(l1.carveout), format_size(l1.size));
  }
  if (l2.persist_size > l2.size) {
    fail("l2.persist_size ({}) is larger than l2.size ({}); lower it", format_size(l2.persist_size),
         format_size(l2.size));
  }
  const std::uint64_t lines =
      (l1.size + config.readonly.size) / l1.line_size * config.sm.count + l2.size / l2.line_size + added_lines;
  if (lines > kMostLines) {
    fail("the caches have {} lines in all, past the limit of {}; lower their sizes or sm.count", format_count(lines),
         format_count(kMostLines));
  }
}

}  // namespace warpline
