#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/explain/instruction.h"
#include "sim/explain/rewrite.h"

namespace warpline {

// A change that might help. Only a simulation makes it advice.
struct Proposal {
  std::string kind;  // "align", "pad", "split", ...
  std::string title;
  std::string how;
  std::string leaves_out;  // what the trial does not pay for, which makes it a bound; empty if nothing
  std::string array;       // empty if it changes several
  std::vector<std::uint32_t> sites;
  bool removes_waste = true;  // so less traffic is reason enough; others must save much time
  std::function<void(RewrittenKernel&)> apply;
};

// One array of a kernel, as the rules that propose fixes see it.
struct Suspect {
  const Kernel& kernel;
  const Config& config;
  const ArrayResult& array;
  std::vector<const Instruction*> instructions;  // all that access it, costliest first

  std::string name() const;
  std::vector<std::uint32_t> sites() const;
  std::vector<std::uint32_t> sites_of_kind(Kind kind) const;
  bool is_only_read() const { return sites_of_kind(Kind::Load).size() == instructions.size(); }
  bool is_read_again() const;
  Bytes widest() const;

  // The costliest instruction of one of those types, or null.
  const Instruction* first_of(std::initializer_list<AccessType> types) const;
};

// Fixes that move an array's data (layout_fixes.cpp), and those that change the code (code_fixes.cpp).
void propose_layouts(const Suspect& suspect, std::vector<Proposal>& proposals);
void propose_code(const Suspect& suspect, bool any_is_read_again, std::vector<Proposal>& proposals);
void propose_for_kernel(const std::vector<Suspect>& all, std::vector<Proposal>& proposals);

// Costliest array first.
std::vector<Proposal> propose(const Recording& recording, const std::vector<Instruction>& instructions,
                              const Config& config);

// An edit that moves each byte of a global array to `place(its offset)`, in a new allocation that has room for that.
RewrittenKernel::Edit relocation(const ArrayResult& array, std::function<Bytes(Bytes)> place);

// The places of an array whose rows of `row` bytes become columns.
std::function<Bytes(Bytes)> transposition(const Suspect& suspect, Bytes row);

}  // namespace warpline
