#pragma once

#include "sim/pattern/lowering/builder.h"

namespace warpline::pattern {

struct Compilation {
  const Module& module;
  CompiledKernel& kernel;
  Builder& builder;

  const Site& site_of(const Op& access) const { return kernel.sites[access.detail]; }
  bool is(const Op& op, Kind kind) const { return op.code == Code::Access && site_of(op).kind == kind; }
  // An access that a compiler may move, merge or remove.
  bool is_plain(const Op& op, Kind kind) const { return is(op, kind) && !kernel.details[op.detail].is_volatile; }
  bool writes(const Op& op) const { return is(op, Kind::Store) || is(op, Kind::Atomic); }
};

// Changes the accesses of a pasted kernel as nvcc would, and decides its branches on data.
void compile_as_nvcc_does(const Compilation& compilation);

// Moves loads ahead as nvcc would. It is the last change to the kernel's operations.
void schedule_as_nvcc_does(const Compilation& compilation);

}  // namespace warpline::pattern
