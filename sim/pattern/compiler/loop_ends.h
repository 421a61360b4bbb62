#pragma once

#include "sim/pattern/compiler/compile.h"

namespace warpline::pattern {

// Refuses a loop that only data can end, since coins would then decide how much work the kernel does.
void check_loop_ends(const Compilation& compilation);

}  // namespace warpline::pattern
