#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sim/stream/source.h"
#include "sim/trace/summary.h"

namespace warpline {

struct OperationTotal {
  std::uint64_t count = 0;
  Bytes bytes = 0;
};

// What a whole input holds: the answer of `warpline info`.
struct InputDescription {
  struct NumberedKernel {
    std::uint64_t number;  // among all the launches, from 1
    KernelSummary summary;
  };

  SourceInfo source;
  std::vector<NumberedKernel> kernels;
  std::vector<Allocation> allocations;
  std::uint64_t frees = 0;
  OperationTotal copies;
  OperationTotal memsets;
};

// Reads every record of the kernels that are wanted, and so checks them.
InputDescription describe_input(Source& source, const std::function<bool(const Launch&)>& wanted);

std::string description_text(const InputDescription& description);
std::string description_json(const InputDescription& description);

}  // namespace warpline
