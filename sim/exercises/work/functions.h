#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/exercises/work/algebra.h"
#include "sim/pattern/lowering/module.h"

namespace warpline::exercises {

// One of CUDA's functions on data, as a run with values takes it.
struct DataFunction {
  enum class Shape : std::uint8_t {
    Named,     // known by its name and arguments alone
    Operator,  // another spelling of `op`
    MultiplyAdd,
    Negation,
    Magnitude,
    Reciprocal,
    ReciprocalRoot,
    Conversion,
    Reinterpretation,
    // These read other lanes.
    Reduction,  // by `op`
    Shuffle,
    ShuffleUp,
    ShuffleDown,
    ShuffleXor,
  };

  Shape shape = Shape::Named;
  pattern::Operator op = pattern::Operator::Add;
  std::uint64_t name = 0;  // hashed
  const pattern::Meaning* meaning = nullptr;

  bool is_shuffle() const { return shape >= Shape::Shuffle; }

  // For a function that stays within its lane.
  Number apply(Algebra& algebra, std::span<const Number> arguments, pattern::Scalar result) const;

  // The lane that a shuffle reads, in groups of `width` lanes.
  unsigned source_lane(unsigned lane, std::uint32_t argument, std::uint32_t width) const;
};

// Empty if its value cannot be followed, as that of a vote or a clock.
std::optional<DataFunction> find_function(const pattern::Meaning& meaning);

}  // namespace warpline::exercises
