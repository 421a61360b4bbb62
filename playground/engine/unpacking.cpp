// What the reader of .wlt files takes from zstd and zlib, which are not built for the browser.
#include <boost/crc.hpp>
#include <cstdlib>
#include <memory>

#include "sim/base/parse_error.h"
#include "sim/base/units.h"
#include "sim/trace/io/checksum.h"
#include "sim/trace/io/compression.h"

// In imports.js. The result comes from malloc, and is null if the frame is broken.
extern "C" char* unpack_zstd(const char* frame, std::size_t size, std::size_t* size_of_content);

namespace warpline {

std::uint32_t crc32_of(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::string zstd_decompress(std::string_view frame, std::size_t limit, std::string_view /*dictionary*/) {
  std::size_t size = 0;
  const std::unique_ptr<char, decltype(&std::free)> content(unpack_zstd(frame.data(), frame.size(), &size), std::free);
  if (!content || size > limit) reject("no zstd frame of at most {} starts here", format_size(limit));
  return {content.get(), size};
}

}  // namespace warpline
