#pragma once

#include <utility>
#include <vector>

#include "sim/base/hash.h"
#include "sim/policy/admission.h"

namespace warpline {

// Admits a line that has missed lately, so a stream displaces nothing. It remembers as many misses as there are lines.
class SecondMiss : public AdmissionPolicy {
 public:
  explicit SecondMiss(const CacheShape& shape) : missed_(std::size_t{shape.sets} * shape.ways, ~Address{0}) {}

  bool admits(const CacheAccess& access) override {
    return std::exchange(missed_[pick(scramble(access.line), missed_.size())], access.line) == access.line;
  }

 private:
  std::vector<Address> missed_;
};

}  // namespace warpline
