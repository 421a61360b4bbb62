#include "sim/trace/accelsim/packed_body.h"

#include "sim/base/binary.h"
#include "sim/base/text.h"
#include "sim/trace/io/compression.h"

namespace warpline::accelsim {
namespace {

constexpr std::size_t kLargestPackedChunk = 64 * kMiB;

// Reads a file onward from an offset, and remembers where for messages.
class PackedPlace {
 public:
  PackedPlace(const File& file, Bytes offset, Bytes& last_read) : file_(file), offset_(offset), last_read_(last_read) {}

  Bytes offset() const { return offset_; }
  void skip(Bytes size) { offset_ += size; }

  std::string take(std::size_t size) {
    last_read_ = offset_;
    if (size > kLargestPackedChunk) reject("a chunk is larger than the limit of {}", format_size(kLargestPackedChunk));
    offset_ += size;
    return file_.read_at(last_read_, size);
  }

  std::uint32_t u32() { return load_fixed<std::uint32_t>(take(4).data()); }
  std::uint64_t u64() { return load_fixed<std::uint64_t>(take(8).data()); }

 private:
  const File& file_;
  Bytes offset_;
  Bytes& last_read_;
};

void read_packed_warp(PackedPlace place, std::string_view dictionary, WarpState warp, KernelDecoder& decoder) {
  const std::uint32_t expected = place.u32();
  std::uint64_t lines = 0;
  for (std::uint32_t chunks = place.u32(); chunks > 0; --chunks) {
    const std::string text = zstd_decompress(place.take(place.u32()), kLargestPackedChunk, dictionary);
    for (const std::string_view line : split(text, '\n')) {
      if (line.empty()) continue;
      decoder.decode(warp, line);
      ++lines;
    }
  }
  if (lines != expected) reject("warp {} has {} of its {} instructions", warp_of(warp.key), lines, expected);
  decoder.finish_warp(warp);
}

}  // namespace

KernelPtr read_packed_body(const File& file, Bytes header_size, KernelDecoder& decoder) {
  Bytes last_read = 0;
  const auto at = [&](Bytes offset) { return PackedPlace(file, offset, last_read); };
  try {
    PackedPlace start = at(header_size);
    const std::uint32_t dictionary_size = start.u32();
    start.u32();  // lines a chunk
    const std::string dictionary = start.take(dictionary_size);

    const Bytes index_end = file.size() - 8;
    PackedPlace index = at(at(index_end).u64());
    if (index.offset() < start.offset() || index.offset() >= index_end) reject("the file ends without its index");
    for (std::uint32_t blocks = index.u32(); blocks > 0; --blocks) {
      const std::uint64_t block = block_position({index.u32(), index.u32(), index.u32()}, decoder.launch().grid);
      index.skip(3 * 4);  // its cluster
      decoder.note_place_in_cluster({index.u32(), index.u32(), index.u32()});
      index.skip(4);  // its rank there
      for (std::uint32_t warp = 0, warps = index.u32(); warp < warps; ++warp) {
        const std::uint32_t lines = index.u32();
        const Bytes chunks = index.u32();
        const Bytes offset = index.u64();
        index.skip(4 * chunks);
        if (lines > 0) read_packed_warp(at(offset), dictionary, decoder.start_warp(block, warp), decoder);
      }
    }
    if (index.offset() != index_end) reject("the index does not end where the file does");
    return decoder.finish();
  } catch (const ParseError& error) {
    fail("{}: byte {}: {}; copy or record the trace again", file.name(), last_read, error.what());
  }
}

}  // namespace warpline::accelsim
