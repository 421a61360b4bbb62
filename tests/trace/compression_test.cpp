#include "sim/trace/io/compression.h"

#include "tests/trace/fixtures.h"

namespace warpline::test {
namespace {

using Compression = TraceTest;

// Each file is threads.csv cut in two, with each half compressed on its own.
constexpr const char* kCompressedSamples[] = {"threads.csv.xz", "threads.csv.gz", "threads.csv.zst"};

TEST_F(Compression, JoinedStreamsReadAsThePlainFile) {
  for (const char* name : kCompressedSamples) {
    EXPECT_EQ(describe(read_input(sample_path(name)).events), describe(read_input(sample_path("threads.csv")).events));
  }
}

TEST_F(Compression, ACutOrAWrongChecksumGivesItsPosition) {
  for (const char* name : kCompressedSamples) {
    std::string bytes = sample_bytes(name);
    for (const std::size_t size : {std::size_t{8}, std::size_t{40}, bytes.size() - 30, bytes.size() - 1}) {
      EXPECT_THAT(error_in("t", bytes.substr(0, size)),
                  HasSubstr(fmt::format("t: byte {}: the file is cut short", size)));
    }
    bytes.back() ^= 1;
    EXPECT_THAT(error_in("t", bytes), ContainsRegex("t: byte [0-9]+: broken"));
  }
}

TEST_F(Compression, AFrameLargerThanItsLimitIsRefusedUnread) {
  EXPECT_THAT(error_of([] { zstd_decompress(zstd_compress(std::string(2048, 'a'), 1), 1024); }),
              HasSubstr("at most 1KiB"));
}

TEST_F(Compression, Utf16InsideItIsDecodedAcrossEveryBuffer) {
  std::string utf8 = "address,text\n";
  std::u16string utf16 = u"\uFEFFaddress,text\n";
  for (int row = 0; row < 20000; ++row) {
    utf8 += "4,\U0001F600é.\n";
    utf16 += u"4,\U0001F600é.\n";
  }
  std::string big_endian;
  for (const char16_t unit : utf16) big_endian += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  EXPECT_TRUE(describe(read("t", zstd_compress(big_endian, 1)).events) == describe(read("t", utf8).events));
}

}  // namespace
}  // namespace warpline::test
