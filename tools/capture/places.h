#pragma once

#include <map>
#include <mutex>

#include "tools/capture/link.h"

namespace warpline::injected {

// Tells of the program's allocations, and keeps them for a capture that begins later.
class Places {
 public:
  explicit Places(Link& link) : link_(link) {}

  void allocated(const wire::Foreign& place) {
    const std::lock_guard lock(mutex_);
    tell(on_device_[place.range.base] = place);
  }

  void freed(wire::Range range) {
    const std::lock_guard lock(mutex_);
    on_device_.erase(range.base);
    link_.send(wire::Type::Free, range);
  }

  // A size of 0 frees it.
  void allocated_on_host(wire::Range range) {
    const std::lock_guard lock(mutex_);
    on_host_.erase(range.base);
    if (range.size > 0) on_host_[range.base] = range;
    tell_of_host(range);
  }

  // No allocation comes between `connect` and the list.
  template <typename Connect>
  void tell_all_after(Connect connect) {
    const std::lock_guard lock(mutex_);
    connect();
    for (const auto& [base, place] : on_device_) tell(place);
    for (const auto& [base, range] : on_host_) tell_of_host(range);
  }

 private:
  void tell(const wire::Foreign& place) {
    link_.send(wire::Type::Allocate, place.range);
    link_.send(wire::Type::Foreign, place);
  }

  void tell_of_host(wire::Range range) {
    link_.send(wire::Type::Foreign, wire::Foreign{range, wire::Foreign::Place::Host});
  }

  Link& link_;
  std::mutex mutex_;
  std::map<std::uint64_t, wire::Foreign> on_device_;
  std::map<std::uint64_t, wire::Range> on_host_;
};

}  // namespace warpline::injected
