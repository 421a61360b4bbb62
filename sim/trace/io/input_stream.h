#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/text_decoder.h"
#include "sim/trace/io/compression.h"
#include "sim/trace/io/file.h"

namespace warpline {

// A file or pipe read once from its start, decompressed if it is xz, gzip or zstd. Text comes as UTF-8, without
// its byte-order mark.
class InputStream {
 public:
  // Room for a bulk copy that lists every element of an SM's shared memory.
  static constexpr std::size_t kLongestLine = 16 * kMiB;

  explicit InputStream(const std::filesystem::path& path);

  const std::string& name() const { return file_.name(); }

  // The next `size` bytes, or all that are left. Valid until the next call, as lines are.
  std::string_view peek(std::size_t size);

  // All that is left. Refuses more than `limit` bytes.
  std::string_view read_all(std::size_t limit);

  // The next line, without its ending. False at the end of the input.
  bool next_line(std::string_view& line) {
    std::size_t end = unread_.find(newline_);
    if (end == std::string_view::npos) {
      end = read_line();
      if (unread_.empty()) return false;
    }
    ++line_number_;
    line = {unread_.data(), end};
    unread_.remove_prefix(line_ended_ ? end + 1 : end);
    had_return_ = line.ends_with('\r');
    if (had_return_) line.remove_suffix(1);
    return true;
  }

  // False if the input stops in the middle of the last line that was read.
  bool line_ended() const { return line_ended_; }

  // Whether that line ended with CRLF.
  bool had_return() const { return had_return_; }

  // "file:line", of the last line that was read.
  std::string position() const;

  // For formats that are read out of order; call it before reading. Copies a pipe or a compressed file to TMPDIR.
  File into_file() &&;

 private:
  std::size_t read_line();
  bool fill();
  std::size_t read_bytes(std::span<char> into);
  std::size_t decode(std::span<char> into);
  std::size_t decompress(std::span<char> into);

  File file_;
  std::unique_ptr<Decompressor> decompressor_;
  std::vector<char> packed_;
  std::string_view unread_packed_;
  Bytes packed_bytes_read_ = 0;
  std::string fault_;  // in the compressed data
  std::optional<Utf16Decoder> decoder_;
  std::string decoded_;  // not yet in the buffer
  std::vector<char> buffer_;
  std::string_view unread_;
  std::uint64_t line_number_ = 0;
  char newline_ = '\n';
  bool line_ended_ = true;
  bool had_return_ = false;
};

}  // namespace warpline
