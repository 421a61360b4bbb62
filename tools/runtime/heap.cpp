#include "tools/runtime/heap.h"

#include <algorithm>

namespace warpline::runtime {

Address Heap::allocate(machine::DeviceMemory& memory, Bytes size) {
  constexpr Bytes kAlignment = 16;
  if (!is_made()) {
    const machine::Region* region =
        memory.allocate(limit, machine::Region::Place::Device, [] { return "the heap of kernels"; });
    if (region == nullptr) return 0;
    base_ = top_ = region->base;
  }
  if (size > limit) return 0;
  size = round_up(std::max<Bytes>(size, 1), kAlignment);
  const Address address = take(size);
  if (address != 0 || !may_join_) return address;
  join_free_pieces();
  return take(size);
}

Address Heap::take(Bytes size) {
  if (const auto fit = returned_.lower_bound(size); fit != returned_.end()) {
    const auto [room, address] = *fit;
    returned_.erase(fit);
    if (room > size) returned_.emplace(room - size, address + size);
    return taken_.emplace(address, size).first->first;
  }
  if (top_ + size > base_ + limit) return 0;
  top_ += size;
  return taken_.emplace(top_ - size, size).first->first;
}

void Heap::join_free_pieces() {
  may_join_ = false;
  returned_.clear();
  top_ = base_;
  for (const auto& [address, size] : taken_) {
    if (address > top_) returned_.emplace(address - top_, top_);
    top_ = address + size;
  }
}

bool Heap::release(Address address) {
  const auto found = taken_.find(address);
  if (found == taken_.end()) return false;
  returned_.emplace(found->second, address);
  taken_.erase(found);
  may_join_ = true;
  if (taken_.empty()) join_free_pieces();
  return true;
}

}  // namespace warpline::runtime
