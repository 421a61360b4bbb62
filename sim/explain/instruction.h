#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/explain/access.h"
#include "sim/explain/recorder.h"

namespace warpline {

// An instruction with lanes, and some of its requests.
struct Instruction {
  SiteResult result;
  ArrayResult array;  // that of the typical request
  AccessContext context;
  std::vector<Request> samples;
  std::size_t typical = 0;  // a sample that costs about the instruction's mean
  Access access;            // of that one
  Dim3 block;               // of its launch

  const Site& site() const { return result.site; }
  const Request& request() const { return samples[typical]; }
};

// Those that access global, local or shared memory by lanes, costliest first. Source files are also looked for beside
// `input`.
std::vector<Instruction> instructions_of(const Recording& recording, const Config& config,
                                         const std::filesystem::path& input = {});

// "copy.cu:12 load in[t]".
std::string instruction_label(const Instruction& instruction, const KernelResult& kernel);

// "in+256": where a line starts in the instruction's array.
std::string line_label(const Instruction& instruction, Address line);

// What all its requests cost together.
std::string instruction_totals(const Instruction& instruction);

}  // namespace warpline
