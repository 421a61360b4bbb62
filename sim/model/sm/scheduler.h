#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim/config/config.h"
#include "sim/model/time.h"
#include "sim/stream/instruction_mix.h"

namespace warpline {

// What each instruction between two records takes, on average.
struct Pace {
  // For records with no mix.
  explicit Pace(const SmConfig& keys);
  Pace(const InstructionMix& mix, const Config& config);

  Ticks before = 0;  // of its warp's time, on either side of the wait
  Ticks after = 0;
  Ticks first = 0;               // from the previous record to the first of them
  Ticks issue = 0;               // of the scheduler's port
  Ticks busiest = 0;             // of that and the pipes
  Ticks l1_turns = 0;            // of L1's pipeline, which shuffles, loads of constants and empty accesses pass
  std::uint32_t pipes_used = 0;  // a bit for each
  std::array<Ticks, kPipes> pipes{};
};

// What a warp that is in a long run of instructions would take of its scheduler.
struct Claim {
  std::uint64_t precedence = 0;
  Ticks until = 0;
  double share = 0;
};

// A warp scheduler, with its share of each pipe.
struct Scheduler {
  // Returns when the instructions have had their turns. The port and the pipes work side by side.
  Ticks book(Ticks now, std::uint64_t instructions, const Pace& pace) {
    port.book(now, instructions * pace.issue);
    Ticks done = port.free_at;
    for (std::uint32_t left = pace.pipes_used; left != 0; left &= left - 1) {
      const int pipe = std::countr_zero(left);
      pipes[pipe].book(now, instructions * pace.pipes[pipe]);
      done = std::max(done, pipes[pipe].free_at);
    }
    return done;
  }

  // It prefers warps of a lower precedence: by default those of older blocks, so blocks that start together end one
  // after another. This is the share of a whole turn that those leave to a warp.
  double left_for(std::uint64_t precedence, Ticks now) const;

  Resource port;
  std::array<Resource, kPipes> pipes{};
  std::vector<Claim> claims;  // for each of its warps
};

}  // namespace warpline
