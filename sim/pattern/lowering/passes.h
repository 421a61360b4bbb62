#pragma once

#include <functional>
#include <string_view>

#include "sim/pattern/lowering/builder.h"

// What is done to a kernel's operations once they are lowered, in this order. After the first, a pasted kernel also
// goes through sim/pattern/compiler.
namespace warpline::pattern {

// Makes it a fault for a variable to decide an address or a branch before it has a value.
void check_variables_are_set(CompiledKernel& kernel, Builder& builder);

// Marks the registers that hold data, and refuses data used as an index or a condition.
void find_opaque(const Module& module, CompiledKernel& kernel);

// Drops integer operations whose results are unused, and makes atomics whose results are unused reductions.
void remove_unused(const Module& module, CompiledKernel& kernel);

// Makes free the operations that a GPU does as part of another instruction.
void fuse_costs(const Module& module, CompiledKernel& kernel);

// How far loads may move. Operations are given by their indices.
struct LoadFreedom {
  // If it is empty, a load follows all stores to its space.
  std::function<bool(std::size_t load, std::size_t store)> must_follow;
  // Whether an If's operations can mix with those around it.
  std::function<bool(std::size_t)> is_predicated;
};

// Moves loads ahead of the operations that wait for earlier loads, as many as the registers hold.
void schedule_loads(CompiledKernel& kernel, const LoadFreedom& freedom = {});

// Gives a mix to each site that the end of a loop, doubles, special functions or shuffles lead to.
void estimate_mixes(const Module& module, CompiledKernel& kernel);

// Whether it is a division that must be checked for a zero divisor.
bool can_fault(const Module& module, const Op& op);

// `use` is "index" or "condition". `array` is where the data came from, if from one.
[[noreturn]] void fail_opaque(const Module& module, Position at, std::string_view use, std::string_view cause,
                              const Array* array = nullptr);

// As fail_opaque, for the data that the operation `cause` makes.
[[noreturn]] void fail_for_data(const Module& module, const CompiledKernel& kernel, const Op& cause, Position at,
                                std::string_view use);

// `where` is empty, or as " in thread 3 of block 0".
[[noreturn]] void fail_unset(const SourceText& source, Position at, std::string_view name, std::string_view where);

}  // namespace warpline::pattern
