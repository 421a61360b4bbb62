#pragma once

#include <functional>
#include <vector>

#include "sim/filter/marks.h"

namespace warpline {

// A mark in the terms of one kernel. It applies to the accesses that pass both tests. A request belongs where its first
// active lane points.
struct Override {
  Treatment treatment = Treatment::None;
  std::function<bool(const Site&)> selects;  // empty selects every instruction
  Address base = 0;
  Bytes size = 0;  // 0 is all addresses
};

bool applies_to(const Override& change, const Site& site);

// Later overrides win. An instruction whose accesses are treated in two ways has two rows in the result: site `index`
// of the new kernel is site `index % kernel->sites().size()` of the old.
KernelPtr with_overrides(KernelPtr kernel, const std::vector<Override>& overrides);

}  // namespace warpline
