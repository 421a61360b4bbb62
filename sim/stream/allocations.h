#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sim/stream/source.h"

namespace warpline {

using AllocationMap = std::map<Address, Allocation>;  // by base

// Of a range that is not empty. One that would run past the highest address ends there.
constexpr Address last_address(Address base, Bytes size) { return base + std::min(size - 1, ~base); }

// "0x7f0000+4MiB", under that name. Empty for any other text.
std::optional<Allocation> parse_address_range(std::string_view text);

// Null if none does.
const Allocation* allocation_holding(const AllocationMap& allocations, Address address);

// Cuts each allocation that the pointers lead into at those pointers, so that the tensors in one block of a caching
// allocator are told apart. What lies before the first pointer goes with it. Pointers that are equal share a part, and
// give it their names, as "in/out".
struct PointedPart {
  std::string name;
  Address pointer = 0;
  Address first = 0;
  Address last = 0;
  const Allocation* allocation = nullptr;
};

// In order of address.
std::vector<PointedPart> pointed_parts(const AllocationMap& allocations, std::span<const Pointer> pointers);

// The part that a launch's pointer of this name leads into, or that has this name; of no size if there is none.
Allocation part_named(const AllocationMap& allocations, std::span<const Pointer> pointers, std::string_view name);

}  // namespace warpline
