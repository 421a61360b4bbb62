#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/compare/matching.h"
#include "sim/model/simulator.h"

namespace warpline {

// A pattern or a trace, with what is known of its kernels so far.
struct ComparedInput {
  std::string name;  // as a table gives it
  std::filesystem::path path;
  std::vector<MeasuredKernel> measured;
  std::vector<PredictedKernel> predicted;
  std::string config;  // its name and changes
  std::vector<std::string> notes;

  void set_prediction(const RunResult& result);
};

// The inputs that `counters` is about. A table's are looked for in the folder `place`; if `place` is a file, only its
// rows are taken. A profiler's output is about `place` itself.
std::vector<ComparedInput> inputs_of(const CounterFile& counters, const std::filesystem::path& place);

// The files as named, and every .pattern below the folders. Those of a lone folder are named relative to it.
std::vector<ComparedInput> patterns_in(const std::vector<std::string>& places);

// How the GPU's count of requests departs from a compiled pattern's; empty if it does not. `fewer` finds those that
// the compiler dropped or merged, and otherwise those that the GPU made in addition.
std::string request_mismatch(const KernelPair& pair, bool fewer);

}  // namespace warpline
