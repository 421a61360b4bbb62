#include "sim/explain/rewriting/work.h"

#include <algorithm>
#include <bit>

namespace warpline {
namespace {

constexpr double kCyclesOfAnInstruction = 3;
constexpr double kCyclesOfAShuffle = 25;

}  // namespace

Work Work::on(Pipe pipe, double instructions) {
  Work work = {instructions, instructions * (pipe == Pipe::Shuffle ? kCyclesOfAShuffle : kCyclesOfAnInstruction)};
  work.uses[static_cast<std::size_t>(pipe)] = instructions;
  return work;
}

// A step, a comparison and the branch, which waits for the comparison.
Work Work::turn_of_loop() { return indices(2) + Work{.instructions = 1, .cycles = 12, .jumps = 1}; }

Work Work::sum_over(unsigned lanes) { return (on(Pipe::Shuffle, 1) + on(Pipe::Float, 1)) * std::bit_width(lanes - 1); }

// The loads' registers are awaited together.
Work Work::predicated_off(unsigned loads, unsigned stores) {
  const double accesses = loads + stores;
  return {.instructions = accesses,
          .cycles = accesses * kCyclesOfAnInstruction + (loads > 0 ? kCyclesOfAShuffle : 0),
          .empty_accesses = accesses};
}

Work Work::on_data() const {
  // A pattern does not say which of its instructions are on integers.
  if (uses_of(Pipe::Integer) + uses_of(Pipe::Float) == 0) return Work{instructions / 2, cycles / 2, 0, uses};
  // A product of integers is counted on the pipe of floats too.
  Work data = on(Pipe::Float, std::max(uses_of(Pipe::Float) - uses_of(Pipe::Multiply), 0.0));
  for (const Pipe pipe : {Pipe::Double, Pipe::Half, Pipe::Special, Pipe::Shuffle}) data += on(pipe, uses_of(pipe));
  return data;
}

Work Work::without_shuffles() const {
  Work rest = *this + sum_over(2) * -uses_of(Pipe::Shuffle);
  rest.instructions = std::max(rest.instructions, 0.0);
  rest.cycles = std::max(rest.cycles, rest.instructions);
  for (double& count : rest.uses) count = std::max(count, 0.0);
  return rest;
}

Work& Work::operator+=(const Work& other) {
  instructions += other.instructions;
  cycles += other.cycles;
  jumps += other.jumps;
  empty_accesses += other.empty_accesses;
  for (std::size_t pipe = 0; pipe < kPipes; ++pipe) uses[pipe] += other.uses[pipe];
  return *this;
}

Work Work::operator*(double factor) const {
  Work scaled = {instructions * factor, cycles * factor, jumps * factor, uses, empty_accesses * factor};
  for (double& count : scaled.uses) count *= factor;
  return scaled;
}

}  // namespace warpline
