#pragma once

#include <string>
#include <string_view>

#include "sim/explain/explanation.h"
#include "sim/pattern/expression.h"
#include "tests/support/simulation.h"

namespace warpline::test {

// Like Fermi, it moves whole lines.
constexpr const char* kWholeLines = "l1.sector_size=128";

inline Explanation explain_expression(std::string_view expression, std::string_view settings = "",
                                      const ExpressionOptions& options = {}) {
  return explain({.config = plain_gpu(settings)}, open_expression(expression, options));
}

inline Explanation explain_pattern(std::string_view pattern, std::string_view settings = "") {
  return explain({.config = plain_gpu(settings)}, open_pattern(pattern, "test.pattern"));
}

inline const Instruction& costliest(const Explanation& explanation) {
  return explanation.kernels.at(0).instructions.at(0);
}

}  // namespace warpline::test
