#include "sim/model/result.h"

#include <algorithm>

#include "sim/config/config.h"

namespace warpline {
namespace {

// A unit that works less than this share of the time is not what holds the kernel back.
constexpr double kSaturated = 0.6;

}  // namespace

std::string_view name_of(Limit limit) {
  constexpr std::array kNames = {"issue",       "l1",           "crossbar",  "l2_bank", "fabric",
                                 "dram",        "block_rate",   "latency",   "launch",  "added_level",
                                 "copy_engine", "tensor_cores", "arithmetic"};
  return kNames.at(static_cast<std::size_t>(limit));
}

std::string_view describe(Limit limit) {
  constexpr std::array kDescriptions = {"instruction issue",
                                        "the L1 and shared-memory pipeline",
                                        "an SM's link to L2",
                                        "the busiest L2 bank",
                                        "the link between L2 partitions",
                                        "DRAM bandwidth",
                                        "the rate at which blocks start",
                                        "latency: no unit is busy, because the warps wait",
                                        "the cost of the launch itself",
                                        "the busiest bank of an added level",
                                        "an SM's copy engine",
                                        "the tensor cores",
                                        "an arithmetic pipe"};
  return kDescriptions.at(static_cast<std::size_t>(limit));
}

Limit busiest_limit(const std::array<double, kResources>& utilization) {
  const auto fullest = std::ranges::max_element(utilization);
  return *fullest >= kSaturated ? static_cast<Limit>(fullest - utilization.begin()) : Limit::Latency;
}

std::vector<std::string> level_names(const KernelResult& result) {
  std::vector<std::string> names = {"l1", "l2", "dram"};
  for (const LevelResult& level : result.levels)
    names.insert(std::ranges::find(names, level.is_before_l2 ? "l2" : "dram"), level.name);
  return names;
}

std::string level_label(const std::string& name) {
  if (name == "dram") return "DRAM";
  return name.size() > 1 && name[0] == 'l' && name[1] >= '0' && name[1] <= '9' ? "L" + name.substr(1) : name;
}

void find_busiest(KernelResult& result) {
  std::array<double, kResources> with_levels = result.utilization;
  double& banks = with_levels[static_cast<std::size_t>(Limit::L2Bank)];
  const double l2_banks = banks;
  for (const LevelResult& level : result.levels) banks = std::max(banks, level.utilization);
  result.limit = busiest_limit(with_levels);
  if (result.limit == Limit::L2Bank && banks > l2_banks) result.limit = Limit::AddedLevel;
  const double copies = result.copy_engine_utilization, products = result.tensor_core_utilization;
  if (std::max(copies, products) > std::max(kSaturated, std::ranges::max(with_levels)))
    result.limit = copies > products ? Limit::CopyEngine : Limit::TensorCores;
  // A pipe that takes every instruction is as busy as the scheduler, and then the scheduler is named.
  if (std::ranges::max(result.pipe_utilization) >
      std::max({kSaturated, std::ranges::max(with_levels), copies, products}))
    result.limit = Limit::Arithmetic;
}

std::string describe_limit(const KernelResult& result) {
  if (result.limit == Limit::Arithmetic) {
    const auto& pipes = result.pipe_utilization;
    return std::string(describe(static_cast<Pipe>(std::ranges::max_element(pipes) - pipes.begin())));
  }
  if (result.limit != Limit::AddedLevel || result.levels.empty()) return std::string(describe(result.limit));
  return "the busiest bank of " + level_label(std::ranges::max(result.levels, {}, &LevelResult::utilization).name);
}

std::uint64_t wasted_bytes(const Counters& counters) {
  constexpr Bytes kPassBytes = 128;
  // Lanes that share an address each use it, so a broadcast wastes nothing.
  const Bytes used =
      counters.bytes_used() - counters.load_bytes_used + std::max(counters.load_bytes_used, counters.load_bytes_asked);
  const auto excess = [used](std::uint64_t sectors) {
    return sectors * kSectorBytes > used ? sectors * kSectorBytes - used : 0;
  };
  return excess(counters.sectors()) + excess(counters.l2_sectors()) + excess(counters.dram_sectors()) +
         counters.shared_conflicts() * kPassBytes;
}

}  // namespace warpline
