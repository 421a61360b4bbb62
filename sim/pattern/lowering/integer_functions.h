#pragma once

#include <span>
#include <string_view>

#include "sim/pattern/lowering/builder.h"

namespace warpline::pattern {

// One of CUDA's functions on integers that has a single signature.
struct IntegerFunction {
  class Steps;

  std::string_view name;
  std::string_view parameter;  // the type of each
  std::string_view result;
  std::size_t arguments = 1;
  Operand (*steps)(Steps&) = nullptr;

  // `operands` have the parameters' type, which is held as `type`.
  Operand build(Builder& builder, Scalar type, std::span<const Operand> operands, Scalar result_type) const;
};

std::span<const IntegerFunction> integer_functions();
const IntegerFunction* find_integer_function(std::string_view name);

}  // namespace warpline::pattern
