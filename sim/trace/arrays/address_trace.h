#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/stream/source.h"
#include "sim/trace/arrays/npy.h"

namespace warpline {

struct AddressTraceOptions {
  std::uint32_t width = 4;  // bytes for each thread
  std::uint32_t block = 256;
  std::uint32_t warp_size = 32;
  std::vector<bool> stores;  // whether each step is one; empty if all are loads
};

// One kernel, in which thread t accesses addresses[step][t] in each step. An array of one dimension is one step, and a
// negative address is no access. `name` begins its errors.
std::unique_ptr<Source> open_address_trace(NumberArray addresses, const std::string& name,
                                           const AddressTraceOptions& options);

}  // namespace warpline
