#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.h"
#include "sim/machine/decoding/code.h"
#include "sim/machine/loading/cubin.h"
#include "sim/machine/source_lines.h"
#include "sim/stream/kernel.h"

namespace warpline::machine {

// A launch that runs only for the sake of its stream need not work everything out. What it skips is unknown.
enum class Skipping : std::uint8_t { Nothing, Products, ProductsAndCopies };

// A launch, and the GPU that it is to see.
struct Job {
  Launch launch;
  Program program;
  KernelFacts facts;
  std::string parameters;
  bool names_cluster = false;  // even one of a single block
  Skipping skips = Skipping::Nothing;
  bool is_cooperative = false;
  bool records = true;
  std::uint64_t number = 1;  // among the program's launches
  std::uint32_t sms = 1;
  std::uint32_t blocks_per_sm = 1;
  Bytes extra_stack = kKiB;  // for recursion, beyond what the compiler counted
  double clock_mhz = 1000;
  std::uint64_t first_cycle = 0;
  std::uint64_t turn = 1 << 18;  // instructions, after which a warp in a loop lets the others run
};

// What a running kernel needs from outside.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  virtual void record(std::uint64_t block, std::uint32_t warp, const Chunk& chunk) = 0;
  virtual void print(std::string_view text) = 0;
  // The heap of malloc and new in kernels. 0 if it is full.
  virtual Address allocate(Bytes size) = 0;
  // False if the heap did not give that address.
  virtual bool release(Address address) = 0;
  // Called after every few turns, which by default is some millions of instructions. It may throw to stop the launch.
  virtual void progress(std::uint64_t instructions, std::uint64_t blocks_done) = 0;
};

struct Outcome {
  std::vector<Site> sites;
  std::vector<std::string> notes;
  std::uint64_t instructions = 0;  // of warps
  std::uint64_t requests = 0;
  std::uint64_t cycles = 0;  // by the kernel's own clock, which predicts nothing
};

// A kernel ended itself, with a failed assertion or a trap.
class Trap : public Error {
 public:
  Trap(const std::string& message, bool from_assertion) : Error(message), is_assertion(from_assertion) {}

  bool is_assertion;
};

// The kernel needs something that the machine does not know.
class Refusal : public Error {
 public:
  Refusal(const std::string& message, std::string what_it_needs) : Error(message), needed(std::move(what_it_needs)) {}

  std::string needed;
};

// The message names what depends on an unknown value, as "the address of LDG at offset 0x40".
class UnknownNeeded : public Error {
 public:
  using Error::Error;
};

// Executes a launch to its end, the same way every time. Throws an Error that names the thread and the source line for
// an access out of bounds, a deadlock, or anything that the machine does not know.
Outcome execute(const Job& job, DeviceMemory& memory, SourceLines& sources, Surroundings& surroundings);

}  // namespace warpline::machine
