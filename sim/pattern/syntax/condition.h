#pragma once

#include "sim/pattern/syntax/lexer.h"

namespace warpline::pattern {

// Whether the condition of an #if holds, once its macros are expanded. Other names count as 0.
bool condition_holds(const SourceText& source, Tokens tokens);

}  // namespace warpline::pattern
