#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/exercises/work/algebra.h"
#include "sim/pattern/lowering/module.h"

namespace warpline::exercises {

// The bytes of the smallest number in a type. Memory is followed in cells of this size.
Bytes grain_of(const pattern::Type& type);

// "tile[3][4]" or "particles[7].x", for the number at a byte's offset.
std::string element_name(const pattern::Array& array, std::int64_t offset);

// Whether a formula or a list gives its values.
bool has_contents(const pattern::Array& array);

// The arrays that an exercise gives, and what they hold at the start: a random value in each element, unless it has
// been given another.
class Inputs {
 public:
  struct Given {
    const pattern::Array* array = nullptr;
    Bytes grain = 1;
    std::unordered_map<std::int64_t, Number> values;  // by offset
  };

  // All in global and constant memory, but for the scratch arrays. The module must outlive this.
  Inputs(const pattern::Module& starter, const std::vector<std::string>& scratch);

  const std::vector<Given>& arrays() const { return arrays_; }
  std::optional<std::size_t> find(const pattern::Array& array) const;

  Number at(std::size_t input, std::int64_t offset) const;
  void give(std::size_t input, std::int64_t offset, const Number& value) { arrays_[input].values[offset] = value; }

  std::string name_of(InputId id) const;

 private:
  std::vector<Given> arrays_;
};

}  // namespace warpline::exercises
