#pragma once

#include <cstdint>
#include <vector>

#include "sim/pattern/lowering/module.h"

// What a warp executes. Only the integers that decide addresses and branches are computed; of all other work the
// cost and the waits remain.
namespace warpline::pattern {

enum class Opcode : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Compute,
  Resize,
  Select,
  Builtin,
  Lookup,
  AllTrue,
  FirstLane,
  Move,
  Blend,       // moves the active lanes, or all if they are those of mask `number`
  CarryLoads,  // result now stands for the loads that a stands for
  MergeLoads,  // and for those it stood for before
  Await,       // the loads that a stands for
  Access,
  CheckIndex,
  CheckDivisor,
  CheckSet,
  Sync,
  NeverEnds,
  Save,     // the active lanes, as mask `number`
  Branch,   // also saves the lanes where a is zero as the next mask, and goes on without them
  Restore,  // mask `number`
  Test,
  TestLess,  // a < b, both Int: the Compute and Test of most loops
  Leave,     // removes the active lanes from the masks `number` up to `detail`
  Repeat,
  Pass,  // only has a cost
  Exit,
};

// As an Op, but with few, reused registers; a negative operand n is constants[~n].
struct Instruction {
  Opcode code = Opcode::Pass;
  Operator op = Operator::Add;
  Scalar type = Scalar::Int;
  std::uint32_t cost = 0;  // of everything since the previous instruction
  std::int32_t result = 0;
  std::int32_t a = 0;
  std::int32_t b = 0;
  std::int32_t c = 0;
  std::uint32_t detail = 0;
  std::uint32_t target = 0;  // where to go on if no lane is left active; for Repeat, always
  Position at = 0;
  std::int64_t number = 0;
};

struct Bytecode {
  std::vector<Instruction> instructions;
  std::vector<std::uint64_t> constants;
  std::uint32_t registers = 1;  // register 0 takes results that nothing reads
  std::uint32_t masks = 2;      // mask 0 is the lanes that have not returned
};

Bytecode assemble(const Module& module, const CompiledKernel& kernel);

}  // namespace warpline::pattern
