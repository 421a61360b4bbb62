#include "sim/sweep/axis.h"

#include "sim/base/text.h"
#include "tests/sweep/fixture.h"

namespace warpline::test {
namespace {

std::string values_of(const std::string& name, const std::string& values) {
  std::vector<std::string> texts;
  for (const AxisValue& value : make_axis(parse_variation(name, values)).values) texts.push_back(value.text);
  return join(texts, " ");
}

TEST(Axis, RangesStepOrMultiply) {
  EXPECT_EQ(values_of("dram.latency", "100..350:100"), "100 200 300");
  EXPECT_EQ(values_of("l2.banks", "10..90:x3"), "10 30 90");
  EXPECT_EQ(values_of("l2.ways", "2..4, 8..16:*2"), "2 3 4 8 16");
  EXPECT_EQ(values_of("l2.dirty_share", "0.1..0.3:0.1"), "0.1 0.2 0.3");
  EXPECT_EQ(values_of("l2.size", "1MiB..2MiB:512k"), "1MiB 1536KiB 2MiB");
  EXPECT_EQ(values_of("N", "1k..4k:x2,-1"), "1024 2048 4096 -1");
}

TEST(Axis, SizesDoubleUnlessToldOtherwise) { EXPECT_EQ(values_of("l1.size", "16kb..64KiB"), "16KiB 32KiB 64KiB"); }

TEST(Axis, SpellingsOfOneValueAreOnePoint) {
  EXPECT_EQ(values_of("L2.Size", "1MiB, 1024k,0x100000,"), "1MiB");
  EXPECT_EQ(values_of("l2.perfect", "on,TRUE,no"), "true false");
  EXPECT_EQ(values_of("config", "H100,h100,../my.json"), "h100 ../my.json");
  EXPECT_EQ(values_of("N", "1e6,1_000_000"), "1000000");
}

TEST(Axis, QuotesKeepACommaInAValue) { EXPECT_EQ(values_of("shared.sizes", "\"0,8k\",16k"), "0B, 8KiB 16KiB"); }

TEST(Axis, AConstantNamedLikeAColumnGetsAPrefix) {
  EXPECT_EQ(axis_named("cycles").name, "define.cycles");
  EXPECT_EQ(axis_named("define.config").target, "config");
}

TEST(Axis, BadValuesAreRefusedWithTheReason) {
  const auto error = [](const char* name, const char* values) { return error_of([&] { values_of(name, values); }); };
  EXPECT_THAT(error("l2.banks", "8..1"), HasSubstr("must rise"));
  EXPECT_THAT(error("l2.banks", "0..8:x2"), HasSubstr("never reach"));
  EXPECT_THAT(error("l2.banks", "1..8:0"), HasSubstr("never reach"));
  EXPECT_THAT(error("l2.banks", "1:8:2"), HasSubstr("'..'"));
  EXPECT_THAT(error("l2.banks", "1.."), HasSubstr("must be numbers"));
  EXPECT_THAT(error("N", "1..1e300"), HasSubstr("more than 100,000"));
  EXPECT_THAT(error("N", "1,000,000"), HasSubstr("no commas"));
  EXPECT_THAT(error("l2.banks", ""), HasSubstr("no values"));
  EXPECT_THAT(error("l2.bank", "1"), HasSubstr("'l2.banks'"));
  EXPECT_THAT(error("mark.in", "fast"), HasSubstr("streaming"));
}

TEST(Axis, AFractionIsNeverRoundedAway) {
  EXPECT_EQ(values_of("SCALE", "0.5..1.5:0.5"), "0.5 1.0 1.5");
  EXPECT_EQ(values_of("SCALE", "0.25..1:x2"), "0.25 0.5 1.0");
  EXPECT_EQ(values_of("SCALE", "2.0,1.5k,1.5e3"), "2.0 1536 1500");
  EXPECT_EQ(values_of("l2.ways", "1..2:0.5"), "1 1.5 2");
  EXPECT_EQ(values_of("l2.banks", "10..40:x1.5"), "10 15 22 34");
  EXPECT_EQ(make_axis(parse_variation("SCALE", "0.5,1.0")).find("1"), 1);
}

}  // namespace
}  // namespace warpline::test
