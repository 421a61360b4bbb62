#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/capture/process.h"
#include "sim/compare/counters.h"

namespace warpline {

struct ProfileOptions {
  std::vector<std::string> metrics;
  std::uint32_t compute_capability = 0;  // of the GPU, which decides how some metrics are spelt
  bool warm = false;
  std::vector<std::string> kernels;  // as the profiler prints them; empty for all
  bool names_are_mangled = true;
  std::uint64_t skip = 0;
  std::optional<std::uint64_t> count;
  unsigned runs = 1;
};

CommandLine ncu_command(const ProfileOptions& options, const std::filesystem::path& csv, const CommandLine& program);

// Where ncu or nvcc is. Throws if it is not installed.
std::string require_cuda_tool(const std::string& name);

// Runs the program under Nsight Compute. Each of the metrics is the median of the runs.
CounterFile profile_program(const CommandLine& program, const ProfileOptions& options);

// Compiles a CUDA program for one GPU.
void compile_cuda(const std::string& source, const std::filesystem::path& program, const Device& device);

}  // namespace warpline
