#include "sim/model/sm/scheduler.h"

namespace warpline {

Pace::Pace(const SmConfig& keys)
    : before(ticks(keys.instruction_latency)),
      after(before),
      first(ticks(keys.issue_interval)),
      issue(ticks(keys.issue_interval)),
      busiest(issue) {}

Pace::Pace(const InstructionMix& mix, const Config& config) : Pace(config.sm) {
  const bool has_stall_counts = mix.cycles_before > 0 || mix.cycles_after > 0;
  if (has_stall_counts) {
    first = before = ticks(mix.cycles_before / (mix.before + 1.0));
    after = mix.after > 0 ? ticks(static_cast<double>(mix.cycles_after) / mix.after) : before;
  }
  const double instructions = 1.0 + mix.before + mix.after;
  for (Ticks* time : {&first, &before, &after}) *time += ticks(mix.jumps * config.sm.jump_latency / instructions);
  const auto uses = [&mix](Pipe pipe) { return static_cast<double>(mix.uses[static_cast<std::size_t>(pipe)]); };
  const double narrow = uses(Pipe::Multiply) + uses(Pipe::Integer) + uses(Pipe::Double) + uses(Pipe::Half);
  if (has_stall_counts) issue = ticks(config.sm.issue_interval + narrow * config.sm.operand_interval / instructions);
  issue += ticks(mix.jumps * config.sm.jump_interval / instructions);
  busiest = issue;
  for (std::size_t pipe = 0; pipe < kPipes; ++pipe) {
    const double work = static_cast<Pipe>(pipe) == Pipe::Tensor     ? kMultiplyAddsOfUse
                        : static_cast<Pipe>(pipe) == Pipe::Constant ? 1
                                                                    : config.sm.warp_size;
    pipes[pipe] = ticks(mix.uses[pipe] * work * config.sm.schedulers / config.pipes.rates[pipe] / instructions);
    pipes_used |= pipes[pipe] > 0 ? 1U << pipe : 0;
    busiest = std::max(busiest, pipes[pipe]);
  }
  const double turns = uses(Pipe::Shuffle) + uses(Pipe::Constant) + mix.empty_accesses;
  l1_turns = ticks(turns * config.l1.request_interval / instructions);
}

double Scheduler::left_for(std::uint64_t precedence, Ticks now) const {
  // A warp that got nothing would not notice when the others end.
  constexpr double kLeast = 1.0 / 16;
  double left = 1;
  for (const Claim& claim : claims) left -= claim.until >= now && claim.precedence < precedence ? claim.share : 0;
  return std::max(left, kLeast);
}

}  // namespace warpline
