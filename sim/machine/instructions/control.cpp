// Branches, calls, and the instructions that bring parted lanes together again.
#include "sim/machine/execution/system_calls.h"
#include "sim/machine/instructions/lanewise.h"

namespace warpline::machine {
namespace {

// Taken only if the lanes of a mask all run together, or only if they do not.
Action decode_convergence_branch(Decoder& decoder, bool if_converged) {
  const bool has_mask = decoder.operands_left() > 1;
  const Source mask = has_mask ? decoder.integer() : Source{};
  const Instruction* target = decoder.target();
  return [=](Warp& warp, Mask lanes) {
    const Mask wanted = (has_mask ? warp.read(mask).integer(0) : kAllLanes) & warp.paths.alive;
    const bool is_converged = (wanted & ~warp.paths.active) == 0 && lanes == warp.paths.active;
    if (is_converged == if_converged) warp.branch(warp.paths.active, target);
  };
}

Action decode_branch(Decoder& decoder) {
  if (const auto if_converged = decoder.take_one<bool>({{"CONV", true}, {"DIV", false}})) {
    return decode_convergence_branch(decoder, *if_converged);
  }
  const bool is_uniform = decoder.take("U"), any_suffices = is_uniform && decoder.take("ANY");
  const Condition further = decoder.optional_condition({});
  const Instruction* target = decoder.target();
  return [=](Warp& warp, Mask lanes) {
    lanes &= warp.test(further);
    if (lanes == 0 || (is_uniform && !any_suffices && lanes != warp.paths.active)) return;
    warp.branch(is_uniform ? warp.paths.active : lanes, target);
  };
}

// To the address in a pair of registers plus a fixed one. Those of the system return at once.
Action jump_through(Source registers, Address base) {
  return [=](Warp& warp, Mask lanes) {
    const Values offsets = warp.read(registers);
    const auto addresses = every_lane<Address>([&](unsigned lane) { return base + offsets.pair(lane); });
    Lanes<const Instruction*> targets{};
    for_each_alike(lanes, addresses, [&](Address address, Mask alike) {
      const Instruction* target = warp.grid.instruction_at(address);
      if (target == nullptr) call_system(warp, alike, address);
      for_each_lane(alike, [&](unsigned lane) { targets[lane] = target != nullptr ? target : warp.paths.next; });
    });
    warp.recorder.mix.jump();
    warp.paths.branch(lanes, targets);
    warp.end_lap();
  };
}

// The compiler keeps return addresses in registers, so a call is only a jump, and so is a return.
Action decode_call(Decoder& decoder) {
  decoder.allow("NOINC NODEC");
  const bool is_absolute = decoder.require_one<bool>({{"ABS", true}, {"REL", false}});
  if (decoder.at_predicate()) decoder.refuse();
  if (decoder.peek().starts_with('`')) {
    const Address address = decoder.label();
    if (const Instruction* target = decoder.code().at(address)) {
      return [=](Warp& warp, Mask lanes) { warp.branch(lanes, target); };
    }
    return jump_through(decoder.zero(), address);
  }
  const Source registers = decoder.bits(2);
  if (decoder.peek().starts_with('`')) return jump_through(registers, decoder.label());
  const Address offset = decoder.operands_left() > 0 ? decoder.number() : 0;
  return jump_through(registers, (is_absolute ? 0 : decoder.address_of_next()) + offset);
}

Action decode_indirect_branch(Decoder& decoder) {
  const Source registers = decoder.bits(2);
  return jump_through(registers, decoder.address_of_next() + (decoder.operands_left() > 0 ? decoder.number() : 0));
}

Action decode_own_address(Decoder& decoder) {
  const Result out = decoder.result(2);
  const Address address = decoder.operands_left() > 0 ? decoder.label() : decoder.address_of_next() - kInstructionBytes;
  return on_all_lanes<Pair>(out, [=](unsigned) { return address; });
}

Action decode_exit(Decoder& decoder) {
  return [further = decoder.optional_condition({})](Warp& warp, Mask lanes) {
    if ((lanes & warp.test(further)) != 0) warp.exit(lanes & warp.test(further));
  };
}

Action decode_trap(Decoder& decoder) {
  decoder.require("TRAP");
  if (decoder.operands_left() > 0) decoder.number();
  return [](Warp& warp, Mask lanes) {
    throw Trap(
        warp.describe(first_lane(lanes), *warp.current) + " ran a trap, which ends the kernel; check why it gets there",
        false);
  };
}

unsigned take_convergence_barrier(Decoder& decoder) { return decoder.numbered("B", Paths::kConvergenceBarriers); }

void set_members(Row& barrier, Mask lanes, const Row& members) {
  barrier = every_lane([&](unsigned lane) { return has_lane(lanes, lane) ? members[lane] : barrier[lane]; });
}

Action decode_convergence_start(Decoder& decoder) {
  const unsigned barrier = take_convergence_barrier(decoder);
  decoder.label();
  return Action::vectorised([=](Warp& warp, Mask lanes) {
    set_members(warp.paths.convergence[barrier], lanes, every_lane([&](unsigned) { return lanes; }));
  });
}

Action decode_convergence(Decoder& decoder) {
  return [barrier = take_convergence_barrier(decoder)](Warp& warp, Mask lanes) {
    Paths& paths = warp.paths;
    if ((paths.convergence[barrier][first_lane(lanes)] & paths.alive & ~lanes) != 0)
      paths.wait(lanes, Paths::State::Converging, barrier);
  };
}

Action decode_break(Decoder& decoder) {
  const Condition further = decoder.optional_condition({});
  return [=, barrier = take_convergence_barrier(decoder)](Warp& warp, Mask lanes) {
    warp.paths.leave_convergence(lanes & warp.test(further), barrier);
  };
}

// A function keeps its caller's convergence barriers in registers.
Action decode_convergence_move(Decoder& decoder) {
  decoder.require("32");
  if (decoder.peek().starts_with('B')) {
    const unsigned barrier = take_convergence_barrier(decoder);
    return [=, members = decoder.bits()](Warp& warp, Mask lanes) {
      set_members(warp.paths.convergence[barrier], lanes, *warp.read(members).rows);
    };
  }
  const bool clears = decoder.take("CLEAR");
  const Result out = decoder.result();
  return [=, barrier = take_convergence_barrier(decoder)](Warp& warp, Mask lanes) {
    warp.write(out, warp.paths.convergence[barrier], lanes);
    if (clears) set_members(warp.paths.convergence[barrier], lanes, {});
  };
}

Action decode_meeting(Decoder& decoder) {
  const bool is_collective = decoder.take("COLLECTIVE");
  const bool runs_alone = is_collective || decoder.take("EXCLUSIVE");
  const bool has_mask = !decoder.take("ALL");
  const Source mask = has_mask ? decoder.integer() : Source{};
  const Instruction* after = is_collective ? decoder.target() : nullptr;
  // The way there is no branch, so it must not close a loop.
  if (is_collective && after <= decoder.code().at(decoder.address_of_next() - kInstructionBytes)) decoder.refuse();
  return [=](Warp& warp, Mask lanes) {
    const Row masks = every_lane([&](unsigned lane) { return has_mask ? warp.read(mask).integer(lane) : kAllLanes; });
    Mask wanted = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      wanted |= masks[lane];
      if (is_collective) warp.after_collective[lane] = after;
    });
    if (is_collective) warp.in_collective |= lanes;
    if (!runs_alone && (wanted & warp.paths.alive & ~lanes) == 0) return;
    for_each_alike(lanes, masks, [&](Mask key, Mask alike) {
      if (runs_alone && !has_lane(alike, first_lane(lanes))) warp.recorder.repeat();
      warp.paths.wait(alike, is_collective ? Paths::State::Collective : Paths::State::Meeting, key);
    });
  };
}

Action decode_end_of_collective(Decoder&) {
  return [](Warp& warp, Mask lanes) {
    if ((lanes & ~warp.in_collective) != 0) warp.refuse("an ENDCOLLECTIVE with no WARPSYNC.COLLECTIVE before it");
    warp.in_collective &= ~lanes;
    warp.paths.branch(lanes, warp.after_collective);
  };
}

void let_others_run(Warp& warp) {
  warp.is_polling = true;
  warp.paths.yield();
}

Action decode_yield(Decoder&) {
  return [](Warp& warp, Mask) { let_others_run(warp); };
}

Action decode_sleep(Decoder& decoder) {
  decoder.allow("WARP SYNCS");
  return [duration = decoder.bits()](Warp& warp, Mask lanes) {
    constexpr Word kLongestSleep = 1'000'000;  // nanoseconds
    warp.cycles_slept += static_cast<Pair>(std::min(warp.read(duration)[first_lane(lanes)], kLongestSleep) *
                                           warp.grid.job.clock_mhz / 1000);
    let_others_run(warp);
  };
}

}  // namespace

Family control_family() {
  static constexpr Opcode kOpcodes[] = {{"BRA", decode_branch},
                                        {"BRX BRXU", decode_indirect_branch},
                                        {"CALL RET", decode_call},
                                        {"LEPC", decode_own_address},
                                        {"EXIT", decode_exit},
                                        {"BPT", decode_trap},
                                        {"BSSY", decode_convergence_start},
                                        {"BSYNC", decode_convergence},
                                        {"BREAK", decode_break},
                                        {"BMOV", decode_convergence_move},
                                        {"WARPSYNC", decode_meeting},
                                        {"ENDCOLLECTIVE", decode_end_of_collective},
                                        {"YIELD", decode_yield},
                                        {"NANOSLEEP", decode_sleep}};
  return kOpcodes;
}

}  // namespace warpline::machine
