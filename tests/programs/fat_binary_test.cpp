#include "sim/programs/fat_binary.h"

#include <gmock/gmock.h>

#include <cstring>

#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

constexpr std::uint16_t kPtxEntry = 1;
constexpr std::uint16_t kCubinEntry = 2;

template <typename Value>
void put_at(std::string& bytes, std::size_t offset, Value value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

std::string fat_entry(std::uint16_t kind, std::uint32_t architecture, const std::string& payload) {
  std::string header(64, '\0');
  put_at(header, 0, kind);
  put_at<std::uint64_t>(header, 8, payload.size());
  put_at(header, 28, architecture);
  return header + payload;
}

std::string fat_binary_of(const std::string& entries) {
  std::string header(16, '\0');
  put_at(header, 0, 0xba55'ed50);
  put_at<std::uint16_t>(header, 6, header.size());
  put_at<std::uint64_t>(header, 8, entries.size());
  return header + entries;
}

TEST(FatBinary, GivesTheGpusOwnCodeThenPtxThenAnyThatRuns) {
  const std::string bytes = fat_binary_of(fat_entry(kCubinEntry, 80, "for 80") + fat_entry(kPtxEntry, 80, "text") +
                                          fat_entry(kCubinEntry, 100, "for 100"));
  EXPECT_EQ(fat_binary_at(bytes.data()), bytes);
  EXPECT_EQ(choose_code(bytes, 86).bytes, "for 80");
  EXPECT_THAT(choose_code(bytes, 90), testing::FieldsAre("text", true, 90));
  EXPECT_THAT(choose_code(bytes, 75), testing::FieldsAre("for 80", false, 80));
  EXPECT_THAT(error_of([] { choose_code(fat_binary_of(fat_entry(kCubinEntry, 100, "")), 90); }),
              testing::HasSubstr("build it with -arch=sm_90"));
}

TEST(FatBinary, RefusesASizeThatItsPackedBytesCannotHave) {
  std::string entry = fat_entry(kCubinEntry, 90, "packed");
  put_at<std::uint32_t>(entry, 16, 6);
  put_at<std::uint64_t>(entry, 40, 0x8000);
  put_at(entry, 56, std::uint64_t{1} << 62);
  EXPECT_THAT(error_of([&] { choose_code(fat_binary_of(entry), 90); }), testing::HasSubstr("is damaged"));
}

}  // namespace
}  // namespace warpline::test
