#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/stream/kernel.h"

namespace warpline {

struct OperationCounts {
  std::uint64_t count = 0;    // warp instructions
  std::uint64_t sectors = 0;  // distinct 32-byte sectors of each, summed; for global memory only
  Bytes bytes = 0;            // that the lanes ask for
};

// What a kernel's instruction stream holds, whatever GPU it runs on.
struct KernelSummary {
  Launch launch;
  std::uint64_t blocks = 0;
  std::uint64_t warps = 0;  // that have a record
  std::uint64_t instructions = 0;
  std::uint64_t other_instructions = 0;  // those among them that are not records
  std::map<std::pair<Kind, Space>, OperationCounts> operations;
  std::map<std::string, std::uint64_t> unmodelled;  // by opcode
  Bytes footprint = 0;                              // of global memory, in whole sectors
  bool footprint_exact = true;
  std::vector<std::string> oddities;  // what is legal but suggests a faulty trace
};

// Reads every record, and so throws for a damaged one.
KernelSummary summarize(const Kernel& kernel);

}  // namespace warpline
