#pragma once

#include <string_view>

#include "sim/stream/memory_kernel.h"
#include "tests/support/simulation.h"

namespace warpline::test {

inline const Site kLoad = {.kind = Kind::Load, .space = Space::Global, .width = 4};
inline const Site kStore = {.kind = Kind::Store, .space = Space::Global, .width = 4};
inline const Site kSectorStore = {.kind = Kind::Store, .space = Space::Global, .width = 32};

inline Site with(Site site, Priority priority) {
  site.priority = priority;
  return site;
}

inline Site with(Site site, CacheLevel level) {
  site.level = level;
  return site;
}

// One block's accesses, written out one by one.
class Script {
 public:
  explicit Script(std::uint32_t warps = 1, Bytes code_size = 0)
      : kernel_({.name = "script", .block = {32 * warps}, .code_size = code_size}) {}

  Script& add(const Site& site, Record record, std::uint32_t warp = 0) {
    record.site = kernel_.add_site(site);
    kernel_.add(0, warp, record);
    return *this;
  }

  // One lane, after every earlier load has come back.
  Script& then(const Site& site, Address address) { return add(site, {.mask = 1, .base = address, .wait_memory = 1}); }

  Script& loads(std::initializer_list<Address> addresses) {
    for (const Address address : addresses) then(kLoad, address);
    return *this;
  }

  const Kernel& kernel() const { return kernel_; }
  KernelResult run(std::string_view settings = "") const { return Simulator(plain_gpu(settings)).run(kernel_); }
  Counters total(std::string_view settings = "") const { return run(settings).total; }

 private:
  MemoryKernel kernel_;
};

}  // namespace warpline::test
