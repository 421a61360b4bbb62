#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "sim/explain/journey.h"
#include "sim/explain/lane_map.h"
#include "sim/explain/text_pictures.h"
#include "tests/explain/explained.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Access access_of(std::string_view expression, std::string_view settings = "", const ExpressionOptions& options = {}) {
  return costliest(explain_expression(expression, settings, options)).access;
}

std::string picture_of(std::string_view expression, const ExpressionOptions& options = {}, bool colour = false) {
  const Explanation explanation = explain_expression(expression, "", options);
  return lanes_text(costliest(explanation), explanation.config, colour);
}

TEST(Access, IsNamedForItsCause) {
  const std::vector<std::tuple<const char*, const char*, double>> cases = {
      {"a[i]", "coalesced", 1},
      {"a[i ^ 5]", "coalesced", 1},
      {"a[i / 8 * 800 + i % 8]", "coalesced", 1},
      {"a[i + 1]", "misaligned by 4 bytes", 1.25},
      {"a[i + 31]", "misaligned by 28 bytes", 1.25},
      {"a[i / 16 * 17 + i % 16]", "misaligned by 4 bytes", 1.25},
      {"a[i * 2]", "strided by 8 bytes", 2},
      {"a[8192 - i * 32]", "strided by 128 bytes", 8},
      {"a[0]", "broadcast", 8},
      {"a[i / 16 * 100]", "broadcast in groups", 8},
      {"a[i * 3 + 1]", "a field of a structure", 3},
      {"a[i * 2] + a[i * 2 + 1]", "a field of a structure", 2},
      {"a[i / 4 * 64 + i % 4]", "chunks of 16 bytes", 2},
      {"i % 2 ? a[i] : 0", "sparse", 2},
      {"i == 0 ? a[i] : 0", "one lane", 8},
      {"a[hash(i) % 1000000]", "scattered", 8},
  };
  for (const auto& [expression, name, overfetch] : cases) {
    const Access access = access_of(expression);
    EXPECT_EQ(access.name, name) << expression;
    EXPECT_DOUBLE_EQ(access.overfetch(), overfetch) << expression;
  }
  EXPECT_EQ(access_of("atomicAdd(&a[0], 1)").name, "contended");
}

TEST(Access, DependsOnWhatItsPathMoves) {
  EXPECT_EQ(access_of("a[i + 8]").name, "coalesced");
  EXPECT_EQ(access_of("a[i + 8]", kWholeLines).name, "misaligned by 32 bytes");
  EXPECT_EQ(access_of("a[i * 32]", kWholeLines).overfetch(), 32);
  EXPECT_EQ(access_of("__ldcg(&a[i * 32])", kWholeLines).overfetch(), 8);
}

TEST(Access, SaysWhenItCrowdsOneL2Bank) {
  const char* banked = "l2.banks=8 l2.bank_index=modulo";
  EXPECT_TRUE(access_of("a[i * 256]", banked).crowds_l2_bank);
  EXPECT_FALSE(access_of("a[i * 288]", banked).crowds_l2_bank);
}

TEST(Access, ConflictsAreTheCommonDivisorOfStrideAndBanks) {
  for (const unsigned stride : {1, 2, 3, 4, 6, 8, 16, 32, 33}) {
    const Access access = access_of("s[i * " + std::to_string(stride) + "]", "", {.block = {32}, .shared = true});
    EXPECT_EQ(access.ways, std::gcd(stride, 32U));
    EXPECT_EQ(access.type, stride % 2 == 0 ? AccessType::BankConflict : AccessType::ConflictFree);
  }
  EXPECT_EQ(access_of("s[i]", "", {.type = "float4", .shared = true}).type, AccessType::ConflictFree);
}

TEST(Access, LocalMemoryIsInterleavedAsTheHardwareDoesIt) {
  const auto name_with = [](const std::string& index) {
    return costliest(explain_pattern("kernel k<<<1, 32>>> { float own[64]; own[" + index + "] = 1; }")).access.name;
  };
  EXPECT_EQ(name_with("threadIdx.x / 32 + 3"), "coalesced");
  EXPECT_EQ(name_with("threadIdx.x"), "strided by 132 bytes");
}

TEST(Picture, TellsUsedBytesFromWastedOnes) {
  EXPECT_THAT(picture_of("a[i * 4 + 1]", {.block = {5}}),
              StartsWith("      lane    0       1        2       3        4\n"
                         "       a+0 |..##......##....|..##......##....|..##............|                |\n"));
}

TEST(Picture, NumbersCrowdedLanesAtEvenSteps) {
  EXPECT_THAT(picture_of("a[i + 1]", {.block = {16}}), StartsWith("      lane    0   2   4   6    8   10  12  14\n"));
}

TEST(Picture, PutsEachLaneInItsBankAndPass) {
  EXPECT_THAT(picture_of("s[i * 16 + 1]", {.block = {3}, .shared = true}),
              HasSubstr("    pass 1    .   0   .   .   .   .   .   .   .   .   .   .   .   .   .   .\n"
                        "    pass 2    .   2   .   ."));
}

TEST(Picture, HasColourOnlyWhenAsked) {
  EXPECT_THAT(picture_of("a[i * 2]", {}, true), HasSubstr("\x1b["));
  EXPECT_THAT(picture_of("a[i * 2]"), testing::Not(HasSubstr("\x1b")));
}

RC_GTEST_PROP(Picture, DrawsAsManyPassesAsTheModelCounts, ()) {
  const Config config = plain_gpu(*rc::gen::element("", "shared.bank_width=8", "shared.banks=16"));
  const Site site = {.kind = *rc::gen::element(Kind::Load, Kind::Store, Kind::Atomic),
                     .space = Space::Shared,
                     .width = *rc::gen::element<std::uint16_t>(1, 4, 8, 16)};
  Request request = {.mask = *rc::gen::resize(100, rc::gen::inRange<LaneMask>(1, LaneMask{1} << 32U))};
  for (Address& address : request.addresses) address = site.width * *rc::gen::inRange(0, 200);
  const BankMap map = map_banks(request, site, config);
  RC_ASSERT(map.passes.size() == map.cost.passes);
}

Journey journey_of(std::string_view expression, std::string_view settings = "") {
  const Explanation explanation = explain_expression(expression, settings, {.block = {32}});
  return follow(costliest(explanation).request(), costliest(explanation).site(), explanation.config);
}

double cycles_in(const Leg& leg, std::string_view stage) {
  return leg.cycles.at(std::ranges::find(kStages, stage, &Stage::name) - kStages.begin());
}

TEST(Journey, ChargesEachLevelWhatItAdds) {
  const Leg leg = journey_of("a[0]").legs.at(0);
  EXPECT_EQ(leg.served_by, Level::Dram);
  EXPECT_EQ(cycles_in(leg, "l1"), 30);
  EXPECT_EQ(cycles_in(leg, "crossbar_and_l2"), 170);
  EXPECT_EQ(cycles_in(leg, "dram"), 300);
}

TEST(Journey, ScatteredTransactionsOverlapAndTheirStagesAddUp) {
  const Journey journey = journey_of("a[i * 4096]", "l2.partitions=2 l2.banks=2 dram.channels=8");
  ASSERT_EQ(journey.legs.size(), 32U);
  EXPECT_EQ(journey.most_in_flight, 32U);
  EXPECT_LT(10 * journey.cycles, journey.one_by_one);
  double far = 0;
  for (const Leg& leg : journey.legs) {
    EXPECT_NEAR(std::accumulate(leg.cycles.begin(), leg.cycles.end(), 0.0), leg.total, 1e-6);
    far += cycles_in(leg, "far_partition");
  }
  EXPECT_GT(far, 0);
}

TEST(Journey, SaysWhyARequestOutlastsItsSlowestLineAndNeverGainsByWaiting) {
  Request request = {.ready = 0, .done = 1050};
  request.transactions = {{.start = 1000, .done = 1030}, {.start = 1001, .done = 1031}};
  const Journey journey = follow(request, {}, plain_gpu());
  EXPECT_THAT(journey.sentence, HasSubstr("slowest line is there after 1,031 cycles"));
  EXPECT_EQ(journey.one_by_one, 1060);
}

}  // namespace
}  // namespace warpline::test
