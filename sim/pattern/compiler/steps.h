#pragma once

#include <set>
#include <string>

#include "sim/pattern/compiler/compile.h"

// The steps of compile_as_nvcc_does. Each expects a routine that `rebuild` has tidied, and returns whether it changed
// it.
namespace warpline::pattern {

// Folds constants and branches on them, reuses equal operations, and reads variables from their latest values.
void rebuild(const Compilation& compilation);

// Removes what no store, atomic or barrier depends on.
void remove_dead_code(const Compilation& compilation);

// Replaces loads of what a thread has already loaded or stored, and removes stores that change nothing or go unread.
bool reuse_values(const Compilation& compilation, bool removes_stores);

// Keeps in registers a small private array that is stored to only at constant indices.
bool select_from_small_arrays(const Compilation& compilation);

// Moves a load into the branch that alone uses it, or past an early exit.
bool sink_loads(const Compilation& compilation);

// Makes one access of two that the sides of an `if` make to the same address, or that end both sides.
bool merge_branches(const Compilation& compilation);

// Replaces short loops that have a constant count by copies of their bodies.
bool unroll_wholly(const Compilation& compilation);

// Puts a loop of several iterations at once before each small counted loop.
bool unroll_partly(const Compilation& compilation);

// Keeps in a register what a loop loads from, or stores to, one unchanging address.
bool hoist_accesses(const Compilation& compilation);

// Loads only the used words of a vector of which few are used.
bool narrow_loads(const Compilation& compilation);

// Makes one wide access of neighbours that are known to be aligned.
bool widen_accesses(const Compilation& compilation);

// Writes an address as an earlier one plus a constant, which costs no instruction.
bool share_addresses(const Compilation& compilation);

// Has one lane do an integer atomic for its warp, where all lanes are known to have the same address.
bool aggregate_atomics(const Compilation& compilation);

// Replaces the comparisons of data that decide accesses by coins, and returns where they are.
std::set<Position> toss_coins(const Compilation& compilation);

}  // namespace warpline::pattern
