#pragma once

#include <map>

#include "sim/machine/loading/device_memory.h"

namespace warpline::runtime {

// The memory that malloc and new give inside kernels.
class Heap {
 public:
  // 0 if it is full.
  Address allocate(machine::DeviceMemory& memory, Bytes size);
  bool release(Address address);

  bool is_made() const { return base_ != 0; }

  Bytes limit = 8 * kMiB;

 private:
  Address take(Bytes size);
  void join_free_pieces();

  Address base_ = 0;
  Address top_ = 0;
  std::map<Address, Bytes> taken_;
  std::multimap<Bytes, Address> returned_;
  bool may_join_ = false;  // something has been returned since they were last joined
};

}  // namespace warpline::runtime
