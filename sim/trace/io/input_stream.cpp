#include "sim/trace/io/input_stream.h"

#include <cstring>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::size_t kStreamBufferSize = 64 * kKiB;

}  // namespace

InputStream::InputStream(const std::filesystem::path& path) : file_(File::open(path)), buffer_(kStreamBufferSize) {
  decompressor_ = Decompressor::for_magic(peek(Decompressor::kMagicSize));
  if (decompressor_) {
    packed_ = std::exchange(buffer_, std::vector<char>(kStreamBufferSize));
    unread_packed_ = std::exchange(unread_, {});
    packed_bytes_read_ = unread_packed_.size();
  }
  if (Utf16Decoder::has_mark(peek(2))) decoded_ = decoder_.emplace().decode(std::exchange(unread_, {}));
  const std::string_view start = peek(4 * kKiB);
  unread_.remove_prefix(start.size() - without_byte_order_mark(start).size());
  // Spreadsheets on a Mac can end lines with a bare carriage return.
  if (start.find('\n') == std::string_view::npos && start.find('\r') != std::string_view::npos) newline_ = '\r';
}

std::string_view InputStream::peek(std::size_t size) {
  try {
    while (unread_.size() < size && fill()) {
    }
  } catch (const Error&) {
    // Looking ahead must not cost the whole kernels before a fault: the reader meets it again when it gets there.
    if (unread_.empty() || fault_.empty()) throw;
  }
  return unread_.substr(0, size);
}

std::string_view InputStream::read_all(std::size_t limit) {
  while (fill()) {
    if (unread_.size() > limit) {
      fail("{}: larger than the limit of {} for this kind of file; check that it is the right one", name(),
           format_size(limit));
    }
  }
  return unread_;
}

std::string InputStream::position() const { return fmt::format("{}:{}", name(), line_number_); }

File InputStream::into_file() && {
  if (!decompressor_ && !decoder_ && file_.seekable()) return std::move(file_);
  File copy = File::temporary(name());
  do {
    copy.append(std::exchange(unread_, {}));
  } while (fill());
  return copy;
}

// Reads on until a whole line is in the buffer, and returns its length.
std::size_t InputStream::read_line() {
  for (std::size_t searched = unread_.size(); fill(); searched = unread_.size()) {
    const std::size_t end = unread_.find(newline_, searched);
    if (end != std::string_view::npos) return end;
    if (unread_.size() > kLongestLine) {
      fail("{}:{}: the line is longer than the limit of {}; check that this is the right file", name(),
           line_number_ + 1, format_size(kLongestLine));
    }
  }
  if (!unread_.empty()) line_ended_ = false;
  return unread_.size();
}

bool InputStream::fill() {
  const std::size_t kept = unread_.size();
  if (kept > 0 && unread_.data() != buffer_.data()) std::memmove(buffer_.data(), unread_.data(), kept);
  if (kept == buffer_.size()) buffer_.resize(2 * kept);
  unread_ = {buffer_.data(), kept};
  const std::span<char> room = std::span(buffer_).subspan(kept);
  const std::size_t added = decoder_ ? decode(room) : read_bytes(room);
  unread_ = {buffer_.data(), kept + added};
  return added > 0;
}

std::size_t InputStream::read_bytes(std::span<char> into) {
  return decompressor_ ? decompress(into) : file_.read(into);
}

std::size_t InputStream::decode(std::span<char> into) {
  while (decoded_.empty()) {
    const std::size_t size = read_bytes(into);
    if (size == 0) return 0;
    decoded_ = decoder_->decode({into.data(), size});
  }
  const std::size_t size = decoded_.copy(into.data(), into.size());
  decoded_.erase(0, size);
  return size;
}

std::size_t InputStream::decompress(std::span<char> into) {
  if (!fault_.empty()) throw Error(fault_);
  try {
    while (true) {
      if (unread_packed_.empty()) {
        unread_packed_ = {packed_.data(), file_.read(packed_)};
        packed_bytes_read_ += unread_packed_.size();
      }
      const bool at_end = unread_packed_.empty();
      const std::size_t size = decompressor_->unpack(unread_packed_, into);
      if (size > 0 || (at_end && decompressor_->complete())) return size;
      if (at_end) reject("the file is cut short");
    }
  } catch (const ParseError& error) {
    fault_ = fmt::format("{}: byte {}: {}; copy the file again, or keep its whole kernels with --salvage", name(),
                         packed_bytes_read_ - unread_packed_.size(), error.what());
    throw Error(fault_);
  }
}

}  // namespace warpline
