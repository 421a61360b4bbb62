#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpline {

std::uint32_t crc32_of(std::string_view bytes);

std::uint64_t add_to_checksum(std::uint64_t checksum, std::string_view bytes);

// A 64-bit checksum, as 16 hexadecimal digits.
std::string checksum_text(std::string_view bytes);

}  // namespace warpline
