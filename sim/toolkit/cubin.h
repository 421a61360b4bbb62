#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace warpline {

// Each function's index in a cubin's symbol table. Empty if the bytes are not a cubin.
std::map<std::string, std::size_t> cubin_functions(std::string_view cubin);

// Runs nvdisasm, and returns the listing of one function.
std::string disassemble(const std::filesystem::path& cubin, std::size_t function);

}  // namespace warpline
