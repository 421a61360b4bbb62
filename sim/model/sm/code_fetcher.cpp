#include "sim/model/sm/code_fetcher.h"

#include "sim/stream/instruction_mix.h"

namespace warpline {

void CodeFetcher::start_kernel(const Config& config, const Kernel& kernel) {
  constexpr Bytes kMostCode = 16 * kMiB;
  const Bytes size = std::min(kernel.launch().code_size, kMostCode);
  sites_ = kernel.sites();
  first_in_dram_ = config.gpu.code_prefetch / kUnit;
  units_from_dram_ = 0;
  unit_time_ = ticks(kUnit / config.sm.code_bytes_per_cycle);
  dram_latency_ = ticks(config.dram.latency);
  first_uses_.assign(divide_rounding_up(size, kUnit), 0);
  is_new_.clear();
  for (std::size_t site = 0; size > 0 && site < sites_.size(); ++site)
    is_new_.push_back(sites_[site].pc < size ? 1 : 0);
}

Ticks CodeFetcher::reach(std::size_t unit, Ticks time) {
  Ticks& first_use = first_uses_[unit];
  if (first_use != 0) return std::max(time, first_use);
  // The wait for the first instruction is part of the launch.
  if (unit == 0) return first_use = std::max<Ticks>(time, 1);
  const Ticks asked = first_uses_[unit - 1] != 0 ? std::min(time, first_uses_[unit - 1]) : time;
  units_from_dram_ += unit >= first_in_dram_ ? 1 : 0;
  return first_use = std::max(time, asked + unit_time_ + (unit >= first_in_dram_ ? dram_latency_ : 0));
}

// A record knows only how many instructions lead to it, so they are taken to lie just before its own.
Ticks CodeFetcher::fetch(const Record& record, Ticks start, Ticks resumed, Ticks now) {
  const Bytes pc = sites_[record.site].pc;
  const auto unit_before = [pc](Bytes instructions) {
    return (pc - std::min(pc, instructions * kInstructionBytes)) / kUnit;
  };
  const std::size_t at_wait = unit_before(record.after);
  Ticks time = start;
  // What a short jump skips is fetched too.
  constexpr Bytes kSkippedByJump = 32;
  const auto& mixes = sites_[record.site].mixes;
  const Bytes skipped = record.mix - 1U < mixes.size() ? Bytes{mixes[record.mix - 1].jumps} * kSkippedByJump : 0;
  for (std::size_t unit = unit_before(Bytes{record.before} + record.after + skipped); unit <= pc / kUnit; ++unit)
    time = reach(unit, unit > at_wait ? std::max(time, resumed) : time);
  if (time <= now) is_new_[record.site] = 0;
  return time;
}

}  // namespace warpline
