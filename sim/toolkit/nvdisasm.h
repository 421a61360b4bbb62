#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace warpline {

// Runs nvdisasm, and returns the listing of the function that has this index among the cubin's symbols.
std::string disassemble(const std::filesystem::path& cubin, std::size_t function);

}  // namespace warpline
