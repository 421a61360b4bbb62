#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/input/open_input.h"

namespace warpline::test {

// All that an input holds.
struct Contents {
  std::vector<Event> events;
  std::vector<KernelPtr> kernels;
  SourceInfo info;
};

Contents read_input(const std::filesystem::path& path, const InputOptions& options = {});

// A line for each record, as "3.1 load global 4 @0x100 0x104" for warp 1 of block 3 with two lanes.
std::vector<std::string> accesses_of(const Kernel& kernel);

// Every field of every event and record as text, so that two inputs can be compared.
std::string describe(const std::vector<Event>& events);

}  // namespace warpline::test
