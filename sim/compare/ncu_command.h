#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/command_line.h"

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
  std::string decoy;  // a kernel that is launched once, before all of `kernels`
};

CommandLine ncu_command(const ProfileOptions& options, const std::filesystem::path& csv, const CommandLine& program);

}  // namespace warpline
