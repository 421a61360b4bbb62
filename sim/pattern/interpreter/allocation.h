#pragma once

#include <cstdint>
#include <vector>

#include "sim/pattern/lowering/module.h"

namespace warpline::pattern {

// Thousands of warps each hold every register, so a routine's registers share as few real ones as they can.
struct RegisterAllocation {
  std::vector<std::int32_t> real;  // by Operand; 0 for those not wanted
  std::uint32_t count = 1;
};

// A Copy shares its variable's register where the variable does not change in the meantime, and an Extract that of
// its bits. No other result shares a register with an input of its operation.
RegisterAllocation allocate_registers(const Routine& routine, const std::vector<bool>& wanted);

}  // namespace warpline::pattern
