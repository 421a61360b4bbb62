#pragma once

#include <string>

#include "sim/base/json.h"

namespace warpline {

struct ImpliedBase {
  std::string preset;
  std::string note;  // empty unless the choice changes a value
};

// What a file with no "extends" extends. One that sets most keys was printed, by release 1.0 or within a saved result,
// and gets the preset whose values it shares most, so that a key added since has the value of its own kind of GPU.
// A short one gets h100.
ImpliedBase implied_base(const Json& file);

}  // namespace warpline
