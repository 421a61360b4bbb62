#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sim/pattern/pattern.h"

namespace warpline {

// What stands for the file in its sites and errors.
constexpr const char* kExpressionName = "expression";

struct ExpressionOptions {
  std::string type = "float";  // of the arrays' elements
  Dim3 block{256, 1, 1};
  Dim3 grid;
  bool shared = false;     // the arrays are in shared memory
  PatternOptions pattern;  // here the defines declare the constants that the expression uses
};

// "256", "16x16" or "16,16". `what` names it in an error.
Dim3 parse_dimensions(std::string_view text, std::string_view what);

// A kernel that evaluates `expression`, such as "a[threadIdx.x * 2]" or "b[threadIdx.x] = a[0]", once in each thread.
// Every name before a '[' is an array as large as what is touched. Errors point into the expression.
std::unique_ptr<Source> open_expression(std::string_view expression, const ExpressionOptions& = {});

}  // namespace warpline
