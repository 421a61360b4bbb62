#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/exercises/work/functions.h"
#include "sim/pattern/lowering/module.h"

namespace warpline::exercises {

// One of the numbers that an access moves.
struct Part {
  std::int64_t offset = 0;
  unsigned size = 0;
  pattern::Operand operand = 0;
};

// The masks or shifts that convert an integer to a narrow type.
struct Narrowing {
  Narrow type = Narrow::No;
  pattern::Operand whole = 0;
};

// An operation, with what is known of it before any thread runs.
struct Step {
  pattern::Op op;
  std::uint32_t line = 0;
  std::size_t next = 0;                  // of an If, Else, Scope or Loop: the Else or End that follows it
  bool unsets = false;                   // an Assign that only declares its variable
  bool runs_both_sides = false;          // an If on data
  bool is_used = false;                  // its result
  std::vector<Part> parts;               // of an Access
  const pattern::Op* test = nullptr;     // of a Select on data: the < or <= that decides it, if one does
  Narrowing narrowing;                   // of a Compute on data that ends one
  std::optional<DataFunction> function;  // of a Mix that has a Meaning
};

// A kernel, made ready to run with values.
struct Plan {
  std::vector<Step> steps;
  std::vector<bool> is_data;        // by register; the others hold plain integers
  std::vector<std::uint32_t> rows;  // by register: its place among those of its sort
  std::uint32_t data_rows = 0;
  std::uint32_t integer_rows = 0;
  bool has_barrier = false;
  std::vector<std::uint32_t> barriers_in_branches;  // their lines
};

// What a run with values cannot follow is a Fault.
Plan plan_of(const pattern::Module& module, const pattern::WrittenKernel& kernel);

}  // namespace warpline::exercises
