#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace warpline {

// One zstd frame that records its content's size.
std::string zstd_compress(std::string_view content, int level);

// Throws ParseError for a broken frame, and for one that does not record its size or holds more than `limit` bytes.
std::string zstd_decompress(std::string_view frame, std::size_t limit, std::string_view dictionary = {});

// Unpacks a file of xz, gzip or zstd streams piece by piece.
class Decompressor {
 public:
  static constexpr std::size_t kMagicSize = 6;

  // Null if a file that starts with these bytes is not compressed.
  static std::unique_ptr<Decompressor> for_magic(std::string_view start);

  virtual ~Decompressor() = default;

  // Consumes some of `input`, which is empty only at the file's end, and returns the number of bytes written.
  // Throws ParseError for broken data.
  virtual std::size_t unpack(std::string_view& input, std::span<char> output) = 0;

  // Whether the input so far ends with a whole stream.
  bool complete() const { return complete_; }

 protected:
  bool complete_ = false;
};

}  // namespace warpline
