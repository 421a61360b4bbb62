#pragma once

#include <cstdint>
#include <vector>

#include "sim/exercises/work/algebra.h"

namespace warpline::exercises {

struct Element {
  std::int64_t offset = 0;
  Number value;
  std::uint32_t line = 0;  // that wrote it last
};

// What a run did to one of the exercise's arrays. Both lists are in the order of their offsets.
struct ArrayOutcome {
  std::vector<Element> written;
  std::vector<Element> consulted;  // loaded from an array with a formula or a list, and used
};

using Outcome = std::vector<ArrayOutcome>;  // as Inputs::arrays()

}  // namespace warpline::exercises
