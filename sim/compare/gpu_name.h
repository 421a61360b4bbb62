#pragma once

#include <cstdint>
#include <string>

// What a GPU's name tells, for counter files that say nothing else of it.
namespace warpline {

// The first word with a digit, up to its last digit: "v100" in "Tesla V100S-PCIE-32GB". Empty if there is none.
std::string model_in(const std::string& gpu_name);

// Whether a card shares its model with another but not its SMs or its memory, as a "Ti" or a "PCIe" does.
bool is_other_edition(const std::string& gpu_name, const std::string& usual_name);

// The compute capability of the name's series; 0 if it is not known.
std::uint32_t capability_by_name(const std::string& gpu_name);

}  // namespace warpline
