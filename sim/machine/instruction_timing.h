#pragma once

#include <cstdint>

#include "sim/machine/disassembly.h"
#include "sim/stream/instruction_mix.h"

namespace warpline {

// Through the queue that shared memory uses. docs/model.md gives the source.
constexpr std::uint8_t kLatencyBeyondPipes = 24;

// What one instruction costs its warp and the SM's pipes, apart from any access to memory.
struct InstructionTiming {
  static constexpr std::uint8_t kNoPipe = kPipes;

  std::uint8_t pipe = kNoPipe;
  std::uint8_t second_pipe = kNoPipe;  // which it uses once
  std::uint8_t uses = 1;               // of the first
  std::uint8_t stall = 1;              // cycles until the warp's next instruction may issue
  std::uint8_t waits_for = 0;          // a bit for each scoreboard
  // The scoreboard that it raises for a result which no record brings, and the cycles until that falls again.
  std::uint8_t raises = kScoreboards;
  std::uint8_t latency = 0;
  bool passes_l1 = false;  // even if no lane takes part
};

InstructionTiming timing_of(const SassInstruction& instruction);

}  // namespace warpline
