#include "sim/trace/store/section_file.h"

#include "sim/base/binary.h"
#include "sim/base/text.h"
#include "sim/trace/io/checksum.h"
#include "sim/trace/io/compression.h"

namespace warpline {
namespace {

// Twice the pieces of all the warps that a large GPU holds.
constexpr Bytes kFrameCacheBudget = 36 * kMiB;

Bytes largest_content(std::string_view tag) { return tag == kFrameTag ? 4 * kMiB : 256 * kMiB; }

}  // namespace

std::string make_section(std::string_view tag, std::string_view content, int zstd_level) {
  if (content.size() > largest_content(tag)) {
    fail("a {} section of the trace is larger than the limit of {}; record fewer kernels or blocks", tag,
         format_size(largest_content(tag)));
  }
  const std::string payload = zstd_compress(content, zstd_level);
  ByteWriter section{std::string(tag)};
  section.fixed(static_cast<std::uint32_t>(payload.size()));
  section.fixed(crc32_of(payload));
  section.fixed(crc32_of(section.bytes));
  return section.bytes + payload;
}

SectionFile::SectionFile(File file)
    : file_(std::move(file)), frames_([this](Bytes offset) { return read_frame(offset); }, kFrameCacheBudget) {}

SectionHeader SectionFile::header(Bytes offset) const {
  const std::string stored = file_.read_at(offset, kSectionHeaderSize);
  ByteReader bytes(stored);
  SectionHeader header{std::string(bytes.take(4)), bytes.fixed<std::uint32_t>(), bytes.fixed<std::uint32_t>()};
  if (bytes.fixed<std::uint32_t>() != crc32_of(std::string_view(stored).substr(0, kSectionHeaderSize - 4))) {
    reject("a section's header does not match its checksum");
  }
  return header;
}

std::string SectionFile::content(Bytes offset, std::string_view tag) const {
  const SectionHeader section = header(offset);
  if (section.tag != tag) reject("expected a {} section, but found {}", printable(tag), printable(section.tag));
  const std::string payload = file_.read_at(offset + kSectionHeaderSize, section.size);
  if (crc32_of(payload) != section.checksum) {
    reject("the {} bytes of a {} section do not match their checksum", section.size, printable(tag));
  }
  return zstd_decompress(payload, largest_content(tag));
}

Frame SectionFile::read_frame(Bytes offset) const {
  try {
    return decode_frame(content(offset, kFrameTag));
  } catch (const ParseError& error) {
    fail_at(offset, error.what());
  }
}

void SectionFile::fail_at(Bytes offset, std::string_view fault) const {
  fail("{}: byte {}: {}; copy the file again, or keep its whole kernels with --salvage", file_.name(), offset, fault);
}

}  // namespace warpline
