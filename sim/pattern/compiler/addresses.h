#pragma once

#include <compare>
#include <vector>

#include "sim/pattern/compiler/compile.h"

namespace warpline::pattern {

// What a compiler can tell of the addresses of a routine's accesses, which are given by the indices of their
// operations. It does not know the launch: neither the numbers that are passed, nor which arrays the pointers lead to.
class Addresses {
 public:
  // A pointer and the part of an offset that is not constant.
  struct Base {
    std::int32_t array = -1;
    std::uint32_t parameter = 0;
    std::uint32_t sum = 0;

    auto operator<=>(const Base&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads <=>
  };

  struct Location {
    Base base;
    std::int64_t offset = 0;
    std::int64_t width = 0;
    Bytes step = 1;  // the part that is not constant is a multiple of this power of two

    bool contains(const Location& part) const {
      return base == part.base && offset <= part.offset && part.offset + part.width <= offset + width;
    }
    bool is_same(const Location& other) const { return contains(other) && width == other.width; }
  };

  explicit Addresses(const Compilation& compilation);

  const Location& operator[](std::size_t access) const { return locations_[access]; }

  bool may_overlap(std::size_t access, std::size_t other) const;

  // Whether the operation `other` may change what `access` finds.
  bool may_change(std::size_t access, std::size_t other) const;

  // Whether the operation `other` may see or undo what `store` leaves.
  bool may_observe(std::size_t store, std::size_t other) const;

 private:
  const SiteDetail& detail_of(std::size_t access) const { return compilation_.kernel.details[ops_[access].detail]; }
  bool is_ordered_by(std::size_t access, const Op& other) const;

  const Compilation& compilation_;
  const std::vector<Op>& ops_;
  std::vector<Location> locations_;
};

}  // namespace warpline::pattern
