#include "sim/trace/io/compression.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <new>

#include "sim/base/parse_error.h"
#include "sim/base/units.h"

namespace warpline {
namespace {

using ZstdDecoder = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

ZstdDecoder new_zstd_decoder() {
  ZstdDecoder decoder(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!decoder) throw std::bad_alloc();
  return decoder;
}

std::size_t checked_zstd(std::size_t result) {
  if (ZSTD_isError(result) != 0) reject("broken zstd data ({})", ZSTD_getErrorName(result));
  return result;
}

class XzDecompressor : public Decompressor {
 public:
  XzDecompressor() {
    if (lzma_stream_decoder(&stream_, 2 * kGiB, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
  }
  ~XzDecompressor() override { lzma_end(&stream_); }

  std::size_t unpack(std::string_view& input, std::span<char> output) override {
    if (complete_) return 0;
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream_.avail_out = output.size();
    const lzma_ret result = lzma_code(&stream_, input.empty() ? LZMA_FINISH : LZMA_RUN);
    if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
    input.remove_prefix(input.size() - stream_.avail_in);
    if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR) reject("broken xz data");
    complete_ = result == LZMA_STREAM_END;
    return output.size() - stream_.avail_out;
  }

 private:
  lzma_stream stream_ = LZMA_STREAM_INIT;
};

class GzipDecompressor : public Decompressor {
 public:
  GzipDecompressor() {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecompressor() override { inflateEnd(&stream_); }

  std::size_t unpack(std::string_view& input, std::span<char> output) override {
    if (complete_ && input.empty()) return 0;
    if (complete_) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    input.remove_prefix(input.size() - stream_.avail_in);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) reject("broken gzip data");
    complete_ = result == Z_STREAM_END;
    return output.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
};

class ZstdDecompressor : public Decompressor {
 public:
  // Traces gain much from `zstd --long`, whose largest window the default refuses.
  ZstdDecompressor() { ZSTD_DCtx_setParameter(decoder_.get(), ZSTD_d_windowLogMax, 31); }

  std::size_t unpack(std::string_view& input, std::span<char> output) override {
    if (complete_ && input.empty()) return 0;
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    complete_ = checked_zstd(ZSTD_decompressStream(decoder_.get(), &out, &in)) == 0;
    input.remove_prefix(in.pos);
    return out.pos;
  }

 private:
  ZstdDecoder decoder_ = new_zstd_decoder();
};

}  // namespace

std::string zstd_compress(std::string_view content, int level) {
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  const std::size_t size = ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

std::string zstd_decompress(std::string_view frame, std::size_t limit, std::string_view dictionary) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limit) reject("no zstd frame of at most {} starts here", format_size(limit));
  std::string content(size, '\0');
  checked_zstd(ZSTD_decompress_usingDict(new_zstd_decoder().get(), content.data(), content.size(), frame.data(),
                                         frame.size(), dictionary.data(), dictionary.size()));
  return content;
}

std::unique_ptr<Decompressor> Decompressor::for_magic(std::string_view start) {
  if (start.starts_with("\xFD\x37zXZ")) return std::make_unique<XzDecompressor>();
  if (start.starts_with("\x1F\x8B")) return std::make_unique<GzipDecompressor>();
  // pzstd starts its files with a skippable frame.
  if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18")) {
    return std::make_unique<ZstdDecompressor>();
  }
  return nullptr;
}

}  // namespace warpline
