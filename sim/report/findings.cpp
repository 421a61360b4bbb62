#include "sim/report/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/model/occupancy.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

double as_real(std::uint64_t count) { return static_cast<double>(count); }

std::string rounded_count(double count) { return format_count(std::llround(count)); }

std::string idle_sms(const KernelResult& kernel, const Config& config) {
  const std::uint64_t blocks = kernel.launch.grid.count();
  if (4 * blocks > 3 * std::uint64_t{config.sm.count}) return "";
  return fmt::format("{} of the {} SMs are idle, because the grid has only {}.", config.sm.count - blocks,
                     config.sm.count, counted(blocks, "block"));
}

std::string partial_warps(const KernelResult& kernel, const Config& /*config*/) {
  const Launch& launch = kernel.launch;
  const std::uint64_t lanes = std::uint64_t{launch.warps_per_block()} * launch.warp_size;
  if (10 * launch.block.count() <= 9 * lanes) {
    return fmt::format("A block of {} takes {}, so {:.0f}% of the lanes are idle.",
                       counted(launch.block.count(), "thread"), counted(launch.warps_per_block(), "whole warp"),
                       100 - 100 * as_real(launch.block.count()) / as_real(lanes));
  }
  double active = 0;
  for (const SiteResult& site : kernel.sites)
    active += as_real(site.counters.load_bytes_asked) / std::max<std::uint16_t>(site.site.width, 1);
  const double requests = as_real(kernel.total.load_requests);
  // One lane that fetches for its warp, beside a copy engine's work, is no fault.
  if (requests == 0 || kernel.total.bulk_requests > 0 || active > 0.6 * requests * launch.warp_size) return "";
  return fmt::format(
      "On average only {:.0f} of a warp's {} lanes take part in a global load. The others have branched away, "
      "or have ended a loop earlier.",
      active / requests, launch.warp_size);
}

std::string thin_wave(const KernelResult& kernel, const Config& config) {
  constexpr double kNoticeable = 0.15;  // of the places in all waves
  const std::uint64_t blocks = kernel.launch.grid.count();
  const std::uint64_t wave = blocks_at_once(kernel.occupancy, config);
  const std::uint64_t waves = divide_rounding_up(blocks, wave);
  const std::uint64_t last = blocks - (waves - 1) * wave;
  if (waves < 2 || 2 * last > wave || as_real(wave - last) < kNoticeable * as_real(waves * wave)) return "";
  return fmt::format("The GPU holds {} blocks at once, so the grid's {} run in {} waves, and the last has only {}.",
                     format_count(wave), format_count(blocks), waves, format_count(last));
}

std::uint32_t blocks_that_fit(const Launch& launch, const Config& config) {
  try {
    return occupancy_of(launch, config).blocks_per_sm;
  } catch (const Error&) {
    return 0;
  }
}

std::string what_would_raise_occupancy(const KernelResult& kernel, const Config& config) {
  const Occupancy& now = kernel.occupancy;
  const bool by_registers = now.limited_by == "registers";
  Launch trial = kernel.launch;
  const Bytes shared = trial.static_shared + trial.dynamic_shared;
  trial.static_shared = 0;
  trial.dynamic_shared = shared;
  // The most that lets one more block in.
  const Bytes step = by_registers ? 1 : std::max<Bytes>(config.shared.unit, 1);
  for (Bytes amount = by_registers ? trial.registers : shared / step * step; amount > step;) {
    amount -= step;
    if (by_registers) {
      trial.registers = amount;
    } else {
      trial.dynamic_shared = amount;
    }
    const std::uint32_t blocks = blocks_that_fit(trial, config);
    if (blocks <= now.blocks_per_sm) continue;
    return fmt::format(" With {} it would hold {}.", by_registers ? std::to_string(amount) : format_bytes(amount),
                       blocks * trial.warps_per_block());
  }
  return "";
}

std::string low_occupancy(const KernelResult& kernel, const Config& config) {
  const Occupancy& occupancy = kernel.occupancy;
  const Launch& launch = kernel.launch;
  // More warps help only a kernel that waits, and only if it has more to bring.
  const bool matters = kernel.limit == Limit::Latency || kernel.limit == Limit::BlockRate;
  if (!matters || 4 * occupancy.warps_per_sm > 3 * config.sm.max_warps ||
      launch.grid.count() <= blocks_at_once(kernel.occupancy, config))
    return "";
  const std::string held = fmt::format("An SM holds {} of the {} that it could, because ",
                                       counted(occupancy.warps_per_sm, "warp"), config.sm.max_warps);
  if (occupancy.limited_by == "registers")
    return fmt::format("{}each thread has {} registers.{}", held, launch.registers,
                       what_would_raise_occupancy(kernel, config));
  if (occupancy.limited_by == "shared memory") {
    return fmt::format("{}each block has {} of shared memory.{}", held,
                       format_bytes(launch.static_shared + launch.dynamic_shared),
                       what_would_raise_occupancy(kernel, config));
  }
  if (occupancy.limited_by == "blocks")
    return fmt::format("{}it takes at most {} blocks, however small.", held, config.sm.max_blocks);
  return fmt::format("{}another block of {} warps does not fit.", held, launch.warps_per_block());
}

// By Little's law: what is in flight is the rate times the latency.
std::string why_latency(const KernelResult& kernel, const Config& config) {
  constexpr double kFewRoundTrips = 6;
  if (kernel.limit != Limit::Latency) return "";
  const Counters& total = kernel.total;
  const double cycles = std::max(as_real(kernel.cycles) - config.gpu.launch_latency, 1.0);
  const double warps = as_real(std::min(kernel.launch.grid.count(), blocks_at_once(kernel.occupancy, config)) *
                               kernel.launch.warps_per_block());
  const double room = as_real(std::uint64_t{config.sm.count} * config.sm.max_warps);
  const double loads = as_real(total.load_requests + total.local_load_requests + total.atomic_requests);
  const double latency = loads > 0 ? as_real(total.latency_cycles) / loads : 0;
  const double each_has = as_real(total.latency_cycles) / cycles / warps;
  const std::string how_many = 2 * warps > room
                                   ? ""
                                   : fmt::format(" Only {} of the GPU's {} warps are there to fill the gaps.",
                                                 rounded_count(warps), rounded_count(room));
  if (cycles < kFewRoundTrips * config.dram.latency) {
    return fmt::format(
        "After its launch the kernel lasts {} cycles, and one load from DRAM takes {}. It ends before any "
        "unit can become busy.",
        rounded_count(cycles), rounded_count(config.dram.latency));
  }
  if (as_real(total.object_wait_cycles) > std::max(as_real(total.latency_cycles), cycles * warps / 4)) {
    return fmt::format(
        "Its warps spend {:.0f}% of their time at barrier objects, waiting for copies or for each other.{}",
        std::min(100 * as_real(total.object_wait_cycles) / cycles / warps, 100.0), how_many);
  }
  if (each_has < 0.5) {
    return fmt::format(
        "A warp has loads in flight for at most {:.0f}% of its time. The rest goes to starting, to {}and to "
        "instructions that wait for each other's results.{}",
        std::ceil(100 * each_has), total.shared_requests() > 0 ? "shared memory and barriers, " : "ending, ", how_many);
  }
  const double in_flight = as_real(total.load_bytes_used + total.local_load_bytes_used) * latency / cycles;
  const double needed =
      config.dram.channels * config.dram.channel_bandwidth * 1000 / config.gpu.clock_mhz * config.dram.latency;
  const std::string shortfall = total.dram_read_sectors > 0 && in_flight < needed
                                    ? fmt::format(" That keeps {} on the way, and DRAM needs about {} to be busy.",
                                                  format_bytes(in_flight), format_bytes(needed))
                                    : "";
  return fmt::format(
      "A load takes {} cycles, and each of {} warps has only {:.1f} in flight on average.{} It needs {}.",
      rounded_count(latency), rounded_count(warps), each_has, shortfall,
      2 * warps > room ? "wider loads, or more that do not wait for each other"
                       : "more warps, or more loads that do not wait for each other");
}

}  // namespace

std::vector<Finding> findings_of(const KernelResult& kernel, const Config& config) {
  struct Check {
    const char* kind;
    const char* label;
    std::string (*sentence)(const KernelResult&, const Config&);
  };
  std::vector<Finding> findings;
  for (const Check& check : {Check{"latency", "Latency", why_latency}, Check{"idle_sms", "SMs", idle_sms},
                             Check{"partial_warps", "Lanes", partial_warps}, Check{"thin_wave", "Waves", thin_wave},
                             Check{"occupancy", "Warps", low_occupancy}}) {
    std::string sentence = kernel.occupancy.blocks_per_sm > 0 ? check.sentence(kernel, config) : "";
    if (!sentence.empty()) findings.push_back({check.kind, check.label, std::move(sentence)});
  }
  return findings;
}

std::string findings_text(const KernelResult& kernel, const Config& config) {
  std::string text;
  for (const Finding& finding : findings_of(kernel, config))
    text += wrap(finding.sentence, fmt::format("  {:<9}", finding.label));
  return text;
}

Json findings_json(const KernelResult& kernel, const Config& config) {
  Json all = Json::array();
  for (const Finding& finding : findings_of(kernel, config))
    all.push_back({{"kind", finding.kind}, {"text", finding.sentence}});
  return all;
}

}  // namespace warpline
