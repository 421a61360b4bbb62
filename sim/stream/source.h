#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/stream/kernel.h"

namespace warpline {

struct Allocation {
  std::string name;  // may be empty
  Address base = 0;
  Bytes size = 0;
};

// Its name, or its address as "0x7f0000".
std::string name_of(const Allocation& allocation);

struct Free {
  Address base = 0;
};

enum class Direction : std::uint8_t { HostToDevice, DeviceToHost, DeviceToDevice };

struct MemoryCopy {
  Direction direction = Direction::HostToDevice;
  Address destination = 0;  // 0 on the host
  Address source = 0;       // 0 on the host
  Bytes size = 0;
};

struct MemorySet {
  Address base = 0;
  Bytes size = 0;
};

using Event = std::variant<KernelPtr, Allocation, Free, MemoryCopy, MemorySet>;

// The GPU that a trace was captured on. Zero or empty means unknown.
struct Device {
  std::string name;
  std::uint32_t compute_capability = 0;  // 90 for 9.0
  std::uint32_t sms = 0;
  Bytes l2_size = 0;
  std::uint32_t clock_mhz = 0;
  std::uint32_t memory_clock_mhz = 0;
  std::uint32_t memory_bus_bits = 0;

  // The driver's limits for one SM.
  std::uint32_t max_warps = 0;
  std::uint32_t max_blocks = 0;
  std::uint32_t registers = 0;
  Bytes shared_size = 0;

  // The compute capability is what the code was compiled for, and the GPU that ran it may be newer.
  bool is_code_target = false;

  bool operator==(const Device&) const = default;
};

struct SourceInfo {
  std::string format;  // "pattern", "wlt", "accelsim", ...
  Device device;       // known once the source is open
  // Warnings about the input as a whole. Reading may add more.
  std::vector<std::string> notes;
  std::vector<std::string> files;  // all that it reads, if it is made of several
};

// A program's launches and memory operations, in order.
class Source {
 public:
  virtual ~Source() = default;

  virtual const SourceInfo& info() const = 0;

  // Empty at the end.
  virtual std::optional<Event> next() = 0;
};

}  // namespace warpline
