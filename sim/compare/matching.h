#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/compare/counters.h"

namespace warpline {

struct PredictedKernel {
  Launch launch;
  Metrics metrics;
};

// One launch in both worlds, or the mean of several where the profiler gave only that.
struct KernelPair {
  std::string input;
  std::string name;
  std::size_t launches = 1;
  Metrics predicted;
  Metrics measured;
  std::vector<std::string> notes;
};

struct Comparison {
  std::vector<KernelPair> pairs;  // in the order of the predictions
  std::vector<std::string> only_predicted;
  std::vector<std::string> only_measured;

  void append(const Comparison& other);
};

// The n-th launch of a name and shape goes with the n-th. Names are tried mangled, then in full, then bare.
// If each side has just one kernel, they are paired whatever their names, with a note.
Comparison match_kernels(const std::string& input, const std::vector<PredictedKernel>& predicted,
                         const std::vector<MeasuredKernel>& measured);

// "copy" for "void ns::copy<float>(float*)", mangled or not.
std::string bare_kernel_name(const std::string& name);

}  // namespace warpline
