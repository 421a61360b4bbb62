#include "sim/trace/io/checksum.h"

#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>

namespace warpline {

std::uint32_t crc32_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::uint64_t add_to_checksum(std::uint64_t checksum, std::string_view bytes) {
  return lzma_crc64(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), checksum);
}

std::string checksum_text(std::string_view bytes) { return fmt::format("{:016x}", add_to_checksum(0, bytes)); }

}  // namespace warpline
