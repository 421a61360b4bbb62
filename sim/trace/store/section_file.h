#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sim/trace/io/file.h"
#include "sim/trace/store/frame.h"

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
  explicit SectionFile(File file) : file_(std::move(file)) {}

  File& file() { return file_; }

  // These two throw ParseError.
  SectionHeader header(Bytes offset) const;
  std::string content(Bytes offset, std::string_view tag) const;

  std::shared_ptr<const Frame> frame(Bytes offset);

  [[noreturn]] void fail_at(Bytes offset, std::string_view fault) const;

 private:
  using Cached = std::pair<Bytes, std::shared_ptr<const Frame>>;

  File file_;
  std::mutex mutex_;
  std::list<Cached> recent_;  // the latest first
  std::unordered_map<Bytes, std::list<Cached>::iterator> cached_;
  Bytes cached_memory_ = 0;
};

}  // namespace warpline
