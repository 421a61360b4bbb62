#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sim/pattern/lowering/types.h"

// Which function a call means, by C++'s rules.
namespace warpline::pattern {

using TypeList = std::vector<const Type*>;

struct Instance {
  std::string template_arguments;  // as a kernel's name shows them: "<float, 256>"
  TypeList parameters;
};

struct Callee {
  const Function* definition = nullptr;
  const Function* first_declaration = nullptr;  // which has the default arguments
  std::string template_arguments;               // set for a specialisation
};

struct OverloadQuery {
  const SourceText& source;
  const Expr& call;
  TypeList arguments;
  bool has_builtin = false;  // CUDA declares this name too
  // Throws if the function cannot take these template arguments, or has a type that a pattern lacks.
  std::function<Instance(const Function&, std::span<const Expr> template_arguments, const TypeList&)> instantiate;
};

// No definition if CUDA's own function is meant.
Callee choose_overload(const OverloadQuery& query, std::span<const Function* const> overloads);

}  // namespace warpline::pattern
