#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace warpline::bench {

struct BareLoop {
  std::uint64_t requests = 0;
  std::uint64_t sectors = 0;
  std::uint64_t l1_lookups = 0;
  std::uint64_t l2_lookups = 0;
  std::uint64_t hits = 0;
  double cpu = 0;
};

// Simulates each input on h100, untimed, and repeats its tag lookups, timed, in plain LRU arrays of the same sizes.
BareLoop run_bare_loop(const std::vector<std::filesystem::path>& inputs);

}  // namespace warpline::bench
