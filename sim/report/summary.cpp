#include "sim/report/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "sim/base/text.h"

namespace warpline {
namespace {

using Value = std::optional<double>;

Value ratio(double part, double whole) { return whole > 0 ? Value(part / whole) : std::nullopt; }
Value rate(double part, double whole) { return ratio(100 * part, whole); }
Value bytes_of(std::uint64_t sectors) { return static_cast<double>(sectors * kSectorBytes); }

constexpr auto kFigures = std::to_array<Figure>({
    {"requests", "Warp instructions that access global or local memory",
     [](const Counters& c) -> Value { return c.requests(); }},
    {"sectors_per_request", "The mean number of 32-byte sectors that one such request moves",
     [](const Counters& c) { return ratio(c.sectors(), c.requests()); }},
    {"bytes_used", "Bytes that the lanes ask for; a byte that several lanes of a request share counts once",
     [](const Counters& c) -> Value { return c.bytes_used(); }},
    {"l1_bytes", "Bytes moved between the warps and L1", [](const Counters& c) { return bytes_of(c.sectors()); }},
    {"l2_bytes", "Bytes that the SMs read from and write to L2",
     [](const Counters& c) { return bytes_of(c.l2_sectors()); }},
    {"dram_read_bytes", "Bytes read from DRAM", [](const Counters& c) { return bytes_of(c.dram_read_sectors); }},
    {"dram_write_bytes", "Bytes written to DRAM", [](const Counters& c) { return bytes_of(c.dram_write_sectors); }},
    {"efficiency", "bytes_used as a percentage of l1_bytes",
     [](const Counters& c) { return rate(c.bytes_used(), c.sectors() * kSectorBytes); }},
    {"wasted_bytes",
     "Bytes moved beyond those used, summed over L1, L2 and DRAM; a bank conflict counts as 128, and a broadcast as "
     "nothing",
     [](const Counters& c) -> Value { return wasted_bytes(c); }},
    {"l1_read_hit_rate", "Percent of loaded sectors that hit in L1",
     [](const Counters& c) { return rate(c.load_hits + c.local_load_hits, c.load_sectors + c.local_load_sectors); }},
    {"l1_write_hit_rate", "Percent of stored sectors whose line is in L1",
     [](const Counters& c) {
       return rate(c.store_hits + c.local_store_hits, c.store_sectors + c.local_store_sectors);
     }},
    {"l2_read_hit_rate", "Percent of sectors read from L2 that hit in the SM's own partition",
     [](const Counters& c) { return rate(c.l2_read_hits, c.l2_read_sectors); }},
    {"l2_write_hit_rate", "Percent of sectors of stores and atomics that find their line in L2",
     [](const Counters& c) {
       return rate(c.l2_write_hits + c.l2_atomic_hits, c.l2_write_sectors + c.l2_atomic_sectors);
     }},
    {"shared_requests", "Warp instructions that access shared memory",
     [](const Counters& c) -> Value { return c.shared_requests(); }},
    {"bank_conflicts", "Passes over the shared banks that conflicts add",
     [](const Counters& c) -> Value { return c.shared_conflicts(); }},
    {"mean_latency", "The mean number of cycles that a load, or an atomic that returns a value, waits for its data",
     [](const Counters& c) {
       return ratio(c.latency_cycles, c.load_requests + c.local_load_requests + c.atomic_requests);
     }},
});

}  // namespace

std::span<const Figure> summary_figures() { return kFigures; }

std::optional<double> figure(std::string_view name, const Counters& counters) {
  const auto found = std::ranges::find(kFigures, name, &Figure::name);
  if (found == kFigures.end()) throw std::logic_error("no figure is named " + std::string(name));
  return found->of(counters);
}

std::vector<std::string> run_notes(const RunResult& result) {
  const Config& config = result.config;
  std::vector<std::string> notes;
  if (config.gpu.validation.empty()) {
    notes.push_back(fmt::format("The {} config is not validated against hardware counters.", config.name));
  } else if (!config.changes.empty()) {
    notes.push_back(fmt::format("Hardware counters validate {} as it is, not with these changes.", config.name));
  }
  for (const std::string& key : keys_needing_future(config)) {
    notes.push_back(fmt::format(
        "{}=optimal evicts the line that is needed last, by the order of a first pass under lru, and ignores eviction "
        "hints. It bounds read misses, not time or writes, and only as closely as that order holds. It takes a second "
        "simulation, and memory for every lookup.",
        key));
  }
  notes.insert(notes.end(), config.notes.begin(), config.notes.end());
  notes.insert(notes.end(), result.source.notes.begin(), result.source.notes.end());
  return notes;
}

std::string config_label(const Config& config) {
  return config.changes.empty() ? config.name : config.name + " with " + join(config.changes, ", ");
}

std::vector<std::string> chosen_conditions(const Conditions& conditions) {
  std::vector<std::string> parts;
  parts.reserve(conditions.defines.size() + 2);
  for (const auto& [name, value] : conditions.defines) parts.push_back(fmt::format("-D {}={}", name, value));
  for (const auto& [name, origin] : conditions.data)
    parts.push_back(fmt::format("--data {}={}", name, shorten(origin, 60)));
  if (conditions.kernel) parts.push_back("--kernel " + shorten(*conditions.kernel, 60));
  if (conditions.range) parts.push_back("--range " + shorten(*conditions.range, 60));
  return parts;
}

std::string conditions_label(const Conditions& conditions) {
  std::vector<std::string> parts = chosen_conditions(conditions);
  parts.insert(parts.begin(),
               conditions.cold ? "cold L2 (emptied before each kernel)" : "warm L2 (kept between kernels)");
  return join(parts, ", ");
}

std::uint64_t earlier_write_back_sectors(const KernelResult& kernel) {
  std::uint64_t charged = 0;
  for (const SiteResult& site : kernel.sites) charged += site.counters.dram_sectors();
  // A sample's rows are each rounded as they are scaled up.
  const std::uint64_t rounding = kernel.sampled ? charged / 1000 : 0;
  return kernel.total.dram_sectors() > charged + rounding ? kernel.total.dram_sectors() - charged : 0;
}

std::string site_label(const Site& site) {
  if (site.text.empty() && !site.opcode.empty()) return site.opcode;
  if (site.text.starts_with(std::string(name_of(site.kind)) + "(")) return site.text;
  return std::string(trim(fmt::format("{} {}", name_of(site.kind), trim(site.text))));
}

std::string format_dim(const Dim3& dim) {
  if (dim.z != 1) return fmt::format("{}x{}x{}", dim.x, dim.y, dim.z);
  return dim.y != 1 ? fmt::format("{}x{}", dim.x, dim.y) : std::to_string(dim.x);
}

}  // namespace warpline
