#include <gmock/gmock.h>

#include "sim/base/local_number.h"
#include "sim/base/text_decoder.h"

namespace warpline::test {
namespace {

TEST(Decoding, Utf16GivesTheSameTextHoweverItIsCut) {
  const std::string bytes("\xFF\xFE\xE9\0\x3D\xD8\x00\xDE\n\0", 10);
  EXPECT_EQ(decode_text(bytes), "é\U0001F600\n");
  Utf16Decoder decoder;
  std::string text;
  for (const char byte : bytes) text += decoder.decode({&byte, 1});
  EXPECT_EQ(text, "é\U0001F600\n");
}

TEST(Decoding, OtherBytesLoseOnlyAByteOrderMark) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFZoë"), "Zoë");
  EXPECT_EQ(decode_text("Zo\xEB"), "Zo\xEB");
}

TEST(Decoding, LinesEndInAnyWay) { EXPECT_THAT(split_lines("a\r\n\rb\nc"), testing::ElementsAre("a", "", "b", "c")); }

std::string plain_of(std::string_view text) {
  const std::string number = take_local_number(text);
  return plain_number(number, decimal_mark_of(number)).value_or("none") + "|" + std::string(text);
}

TEST(LocalNumbers, EveryConventionGivesThePlainNumber) {
  for (const char* text :
       {"1,234,567.5", "1.234.567,5", "12,34,567.5", "1 234 567,5", "1'234'567.5", "1\u202F234\u202F567,5"}) {
    EXPECT_EQ(plain_of(text), "1234567.5|") << text;
  }
  EXPECT_EQ(plain_of("-1,2E+06us"), "-1.2e+06|us");
}

TEST(LocalNumbers, DatesAndListsAreNotNumbers) {
  EXPECT_EQ(plain_of("01.02.2024"), "none|");
  EXPECT_EQ(plain_of("1,2,3"), "none|");
  EXPECT_EQ(plain_of("1 2"), "1| 2");
}

TEST(LocalNumbers, ALoneMarkBeforeThreeDigitsIsAmbiguous) {
  for (const char* text : {"1,234", "-123.456"}) EXPECT_EQ(decimal_mark_of(text), DecimalMark::Either) << text;
  for (const char* text : {"0,234", "1234,567", "1,23"}) EXPECT_EQ(decimal_mark_of(text), DecimalMark::Comma) << text;
}

}  // namespace
}  // namespace warpline::test
