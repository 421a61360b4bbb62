#pragma once

#include "sim/machine/execution/warp.h"

namespace warpline::machine {

// A call uses registers below this one, whether or not the code names them.
constexpr unsigned kSystemCallRegisters = 8;

// Does what a function of the driver would: printf, malloc, free, or the failure of an assertion. Its instructions and
// accesses are not in the program, and so are not recorded.
void call_system(Warp& warp, Mask lanes, Address function);

}  // namespace warpline::machine
