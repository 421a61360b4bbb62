#pragma once

#include <functional>
#include <vector>

#include "sim/pattern/lowering/module.h"

// Following values through a routine. The results are by register.
namespace warpline::pattern {

// Which registers are needed, given what each operation needs when its result is needed and when it is not.
std::vector<bool> find_needed(const Routine& routine, const std::function<Inputs(const Op&, bool)>& needs);

// The source that each register depends on, an access for preference; null for none. `carries` gives the inputs that
// pass a dependence on to an operation's result. With `through_branches`, a variable also depends on the conditions
// that decide which lanes set it.
std::vector<const Op*> find_dependants(const Routine& routine, const std::function<bool(const Op&)>& is_source,
                                       const std::function<Inputs(const Op&)>& carries, bool through_branches = true);

// Where each register's data comes from; null for an integer that is known.
std::vector<const Op*> find_data(const Routine& routine);

// The same, but without what merely follows from comparing data.
std::vector<const Op*> find_raw_data(const Routine& routine);

// The operations that set each register: one, unless it is a variable.
std::vector<std::vector<const Op*>> writers_of(const Routine& routine);

// For each operation, the index of the If, Scope or Loop that is open around it. An End is within what it closes.
std::vector<std::size_t> enclosing_structures(const Routine& routine);

inline bool compares(const Op& op) {
  return (op.code == Code::Compute || op.code == Code::Mix) && is_comparison(op.op);
}

}  // namespace warpline::pattern
