#pragma once

#include <filesystem>
#include <string>

#include "sim/compare/counters.h"
#include "sim/compare/ncu_command.h"
#include "sim/process/process.h"

namespace warpline {

// Where ncu or nvcc is. Throws if it is not installed.
std::string require_cuda_tool(const std::string& name);

// Runs the program under Nsight Compute. Each of the metrics is the median of the runs.
CounterFile profile_program(const CommandLine& program, const ProfileOptions& options);

// Compiles a CUDA program for one GPU.
void compile_cuda(const std::string& source, const std::filesystem::path& program, const Device& device);

}  // namespace warpline
