#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/trace/io/file.h"
#include "sim/trace/store/frame_cache.h"

namespace warpline {

constexpr std::size_t kSectionHeaderSize = 16;
constexpr std::string_view kFrameTag = "RECS";

// A four-letter tag, a length and checksums, followed by the compressed content.
std::string make_section(std::string_view tag, std::string_view content, int zstd_level);

struct SectionHeader {
  std::string tag;
  std::uint32_t size = 0;  // of what follows the header
  std::uint32_t checksum = 0;
};

// A file of sections, with a cache of the frames among them. May be read from several threads.
class SectionFile {
 public:
  explicit SectionFile(File file);

  File& file() { return file_; }

  // These two throw ParseError.
  SectionHeader header(Bytes offset) const;
  std::string content(Bytes offset, std::string_view tag) const;

  FrameCache& frames() { return frames_; }

  [[noreturn]] void fail_at(Bytes offset, std::string_view fault) const;

 private:
  Frame read_frame(Bytes offset) const;

  File file_;
  FrameCache frames_;
};

}  // namespace warpline
