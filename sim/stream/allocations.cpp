#include "sim/stream/allocations.h"

#include <algorithm>

#include "sim/base/text.h"

namespace warpline {

std::optional<Allocation> parse_address_range(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '+');
  if (parts.size() != 2) return std::nullopt;
  const std::optional<Bytes> base = parse_size(trim(parts[0])), size = parse_size(trim(parts[1]));
  if (!base || !size) return std::nullopt;
  return Allocation{std::string(text), *base, *size};
}

const Allocation* allocation_holding(const AllocationMap& allocations, Address address) {
  const auto next = allocations.upper_bound(address);
  if (next == allocations.begin()) return nullptr;
  const Allocation& previous = std::prev(next)->second;
  return address - previous.base < previous.size ? &previous : nullptr;
}

std::vector<PointedPart> pointed_parts(const AllocationMap& allocations, std::span<const Pointer> pointers) {
  std::vector<Pointer> sorted(pointers.begin(), pointers.end());
  std::ranges::stable_sort(sorted, {}, &Pointer::address);
  std::vector<PointedPart> parts;
  for (const Pointer& pointer : sorted) {
    const Allocation* allocation = allocation_holding(allocations, pointer.address);
    if (allocation == nullptr) continue;
    const bool follows_another = !parts.empty() && parts.back().allocation == allocation;
    if (follows_another && parts.back().pointer == pointer.address) {
      // Structures often hold one address many times.
      std::string& name = parts.back().name;
      if (name.find_first_of("/@") == name.npos && pointer.name.find('@') == name.npos) name += "/" + pointer.name;
      continue;
    }
    if (follows_another) parts.back().last = pointer.address - 1;
    parts.push_back({pointer.name, pointer.address, follows_another ? pointer.address : allocation->base,
                     last_address(allocation->base, allocation->size), allocation});
  }
  return parts;
}

Allocation part_named(const AllocationMap& allocations, std::span<const Pointer> pointers, std::string_view name) {
  const auto pointer = std::ranges::find(pointers, name, &Pointer::name);
  for (const PointedPart& part : pointed_parts(allocations, pointers)) {
    if (part.name == name || (pointer != pointers.end() && pointer->address == part.pointer))
      return {std::string(name), part.first, part.last - part.first + 1};
  }
  return {};
}

}  // namespace warpline
