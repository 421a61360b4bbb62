#include "sim/explain/walk.h"

#include <gmock/gmock.h>

#include "sim/explain/lane_words.h"
#include "tests/explain/explained.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kFourLines = "shared.in_l1=false l1.reserved=0 l1.pooled_data=false l1.ways=4 l1.size=512";

Walk walk_pattern(std::string_view pattern, std::string_view settings = kFourLines, const WarpChoice& choice = {}) {
  return walk_warp({.config = plain_gpu(settings)}, open_pattern(pattern, "test.pattern"), choice);
}

std::string reading_twice(int lines) {
  return fmt::format(
      "float a[4096], out[32]; kernel k<<<1, 32>>> {{ float sum = 0;"
      "for (int k = 0; k < 2 * {0}; k++) sum += a[k % {0} * 32 + threadIdx.x]; out[threadIdx.x] = sum; }}",
      lines);
}

std::vector<LineFate> fates_in(const Step& step) {
  std::vector<LineFate> fates;
  fates.reserve(step.lines.size());
  for (const WatchedLine& line : step.lines) fates.push_back(line.fate);
  return fates;
}

TEST(Walk, LinesThatFitFillAndThenHit) {
  using enum LineFate;
  const Walk walk = walk_pattern(reading_twice(2));
  ASSERT_EQ(walk.steps.size(), 5U);
  EXPECT_THAT(fates_in(walk.steps[0]), ElementsAre(Fetched));
  EXPECT_THAT(fates_in(walk.steps[1]), ElementsAre(Kept, Fetched));
  EXPECT_THAT(fates_in(walk.steps[2]), ElementsAre(Hit, Kept));
  EXPECT_THAT(fates_in(walk.steps[4]), ElementsAre(Kept, Kept, Written));
  EXPECT_EQ(step_sentence(walk.steps[0], {.space = Space::Global}), "It wants 4 sectors: all come from DRAM.");
  EXPECT_EQ(step_sentence(walk.steps[2], {.space = Space::Global}), "It wants 4 sectors: all hit in L1.");
}

TEST(Walk, OneLineTooManyPushesOutTheOldestWhichThenComesFromL2) {
  using enum LineFate;
  const Walk walk = walk_pattern(reading_twice(5));
  EXPECT_THAT(fates_in(walk.steps[4]), ElementsAre(Left, Kept, Kept, Kept, Fetched));
  EXPECT_THAT(fates_in(walk.steps[5]), ElementsAre(Fetched, Left, Kept, Kept, Kept));
  EXPECT_EQ(walk.steps[5].lines_in_l1, 4U);
  EXPECT_THAT(step_sentence(walk.steps[5], {.space = Space::Global}),
              HasSubstr("all come from L2. 1 line that this warp used has left L1"));
}

TEST(Walk, AmongOtherWarpsLinesHitAndLeaveAndL1NeverOverflows) {
  const char* const gather =
      "float a[2048], out[512]; kernel k<<<2, 256>>> { float sum = 0;"
      "for (int k = 0; k < 60; k++) sum += a[hash(k * 64 + threadIdx.x / 16) % 64 * 32]; out[threadIdx.x] = sum; }";
  for (const char* policy : {"lru", "fifo", "srrip"}) {
    const Walk walk = walk_pattern(gather, fmt::format("{} l1.size=4KiB l1.replacement={}", kFourLines, policy),
                                   {.block = 1, .warp = 3});
    ASSERT_EQ(walk.steps.size(), 61U);
    std::size_t hits = 0;
    std::size_t left = 0;
    for (const Step& step : walk.steps) {
      EXPECT_EQ(step.request.warp, 3U);
      EXPECT_LE(step.lines_in_l1, 32U);
      hits += std::ranges::count(step.lines, LineFate::Hit, &WatchedLine::fate);
      left += step.left;
    }
    EXPECT_GT(hits, 0U);
    EXPECT_GT(left, 0U);
  }
}

TEST(Walk, ALoadThatPassesL1ByLeavesNothingThere) {
  const Walk walk = walk_pattern("float a[32], b[32]; kernel k<<<1, 32>>> { b[0] = __ldcg(&a[threadIdx.x]); }");
  EXPECT_FALSE(walk.steps.at(0).lines.at(0).is_held);
  EXPECT_THAT(step_sentence(walk.steps[0], {.space = Space::Global}), HasSubstr("passes L1 by"));
}

TEST(Walk, EndsWithItsWarpOrItsLimitEvenInAHugeGrid) {
  const Walk walk =
      walk_pattern("float a[32]; kernel k<<<2000000000, 32>>> { for (int k = 0; k < 300; k++) a[threadIdx.x] = 0; }");
  EXPECT_EQ(walk.steps.size(), Walk::kMostSteps);
  EXPECT_TRUE(walk.is_cut);
}

TEST(Walk, RefusesAWarpOrLaunchThatIsNotThere) {
  EXPECT_THAT(error_of([] { walk_pattern(reading_twice(2), "", {.warp = 1}); }), HasSubstr("no warp 1 of block 0"));
  EXPECT_THAT(error_of([] { walk_pattern(reading_twice(2), "", {.launch = 1}); }), HasSubstr("no launch 2"));
}

std::vector<std::string> lanes_of(const Explanation& explanation) {
  return lane_sentences(costliest(explanation), costliest(explanation).samples.front(), explanation.config);
}

TEST(LaneWords, SayWhichBytesALaneUsesAndWhereTheyLie) {
  const auto lanes = lanes_of(explain_expression("if (i < 30) a[i * 2] = 0"));
  EXPECT_EQ(lanes.at(21),
            "Lane 21 (thread 21) writes bytes 168 to 171 of a (its 4-byte element 42), in sector 1 of the line a+128.");
  EXPECT_EQ(lanes.at(30), "");
  EXPECT_EQ(
      lanes_of(explain_expression("s[threadIdx.y * 32 + threadIdx.x]", "", {.block = {16, 2}, .shared = true}))[19],
      "Lane 19 (thread x = 3, y = 1) reads bytes 140 to 143 of shared memory, in bank 3, pass 2.");
}

}  // namespace
}  // namespace warpline::test
