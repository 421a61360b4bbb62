#pragma once

#include <filesystem>
#include <vector>

#include "sim/explain/instruction.h"

namespace warpline {

// One request cannot show whether its strided lanes use a field of a structure. This looks at the instructions' other
// requests, at their neighbours and at the source, and names them anew.
void tell_fields_from_strides(std::vector<Instruction>& instructions, const Kernel& kernel, const Config& config,
                              const std::filesystem::path& input);

}  // namespace warpline
