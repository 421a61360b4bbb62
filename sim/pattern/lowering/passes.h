#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "sim/pattern/lowering/module.h"

// What is done to a kernel's operations once they are lowered, in this order.
namespace warpline::pattern {

// Marks the registers that hold data, and refuses data used as an index or a condition.
void find_opaque(const Module& module, CompiledKernel& kernel);

// Drops integer operations whose results are unused, and makes atomics whose results are unused reductions.
void remove_unused(const Module& module, CompiledKernel& kernel);

// Makes free the operations that a GPU does as part of another instruction.
void fuse_costs(const Module& module, CompiledKernel& kernel);

// Moves loads ahead of the operations that wait for earlier loads.
void schedule_loads(CompiledKernel& kernel);

// Which registers are needed, given what each operation needs when its result is needed and when it is not.
std::vector<bool> find_needed(const Routine& routine, const std::function<Inputs(const Op&, bool)>& needs);

// Whether it is a division that must be checked for a zero divisor.
bool can_fault(const Module& module, const Op& op);

// `use` is "index" or "condition".
[[noreturn]] void fail_opaque(const SourceText& source, Position at, std::string_view use, std::string_view cause);

}  // namespace warpline::pattern
