#pragma once

#include <fmt/core.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "sim/run/run_request.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/simulation.h"

namespace warpline::test {

// One instruction's read of a whole line.
struct Read {
  std::uint64_t line = 0;
  std::uint32_t instruction = 0;
};
using Reads = std::vector<Read>;

constexpr std::uint32_t kInstructions = 3;
constexpr Bytes kLine = 128;

// Phases of a hot set, a loop too large for `capacity` lines, and a scan, each by its own instruction.
inline Reads mixed_reads(unsigned seed, std::uint64_t capacity, std::size_t count) {
  std::mt19937 random(seed);
  Reads reads;
  std::uint64_t looped = 0;
  std::uint64_t scanned = 16 * capacity;
  while (reads.size() < count) {
    const std::uint32_t favourite = random() % kInstructions;
    for (std::uint64_t left = random() % (8 * capacity); left > 0 && reads.size() < count; --left) {
      const std::uint32_t instruction = random() % 4 == 0 ? random() % kInstructions : favourite;
      if (instruction == 0) reads.push_back({random() % (capacity / 2 + 1), 0});
      if (instruction == 1) reads.push_back({capacity + looped++ % (capacity * 3 / 2), 1});
      if (instruction == 2) reads.push_back({scanned++, 2});
    }
  }
  return reads;
}

// One warp makes them in turn. With `waits`, each waits for the one before.
inline KernelPtr kernel_of(const Reads& reads, const std::string& name = "reads", bool waits = true) {
  auto kernel = std::make_shared<MemoryKernel>(Launch{.name = name, .block = {32}});
  for (std::uint32_t instruction = 0; instruction < kInstructions; ++instruction)
    kernel->add_site({.pc = 16 * (instruction + 1), .kind = Kind::Load, .space = Space::Global, .width = 4});
  for (const Read& read : reads) {
    kernel->add(0, 0,
                {.mask = 0xffffffff,
                 .base = read.line * kLine,
                 .stride = 4,
                 .site = read.instruction,
                 .wait_memory = static_cast<std::uint8_t>(waits ? 1 : 0)});
  }
  return kernel;
}

// A GPU whose only cache is `cache`: "l1", "l2" or "level.l3".
inline Config gpu_with(const std::string& cache, std::uint32_t sets, std::uint32_t ways, const std::string& policy) {
  return plain_gpu(fmt::format(
      "l1.size=0 l2.size=0 {0}.size={1} {0}.ways={2} {0}.set_index=modulo {0}.latency=200 {0}.replacement={3}", cache,
      kLine * sets * ways, ways, policy));
}

inline RunResult run_events(std::vector<Event> events, const RunRequest& request) {
  return run_request(request, std::make_unique<MemorySource>(std::move(events)));
}

inline std::uint64_t lines_from_dram(const KernelResult& kernel) {
  return kernel.total.dram_read_sectors * kSectorBytes / kLine;
}

inline std::uint64_t lines_from_dram(const RunResult& run) {
  std::uint64_t lines = 0;
  for (const KernelResult& kernel : run.kernels) lines += lines_from_dram(kernel);
  return lines;
}

inline std::uint64_t misses_of(const Reads& reads, const Config& config) {
  return lines_from_dram(run_events({kernel_of(reads)}, {.config = config}));
}

}  // namespace warpline::test
