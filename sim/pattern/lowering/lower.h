#pragma once

#include <memory>
#include <vector>

#include "sim/pattern/lowering/module.h"
#include "sim/pattern/pattern.h"
#include "sim/pattern/syntax/lexer.h"
#include "sim/pattern/syntax/preprocessor.h"

namespace warpline::pattern {

// Compiles `tokens`, whose positions are in module.source, into `module`. Global arrays are not yet placed.
// Returns the constants that -D can set.
std::vector<PatternConstant> lower(Module& module, const Tokens& tokens, const PatternOptions& options);

}  // namespace warpline::pattern
