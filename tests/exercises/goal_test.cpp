#include "sim/exercises/baseline.h"
#include "sim/lessons/runs.h"
#include "tests/exercises/checking.h"

namespace warpline::test {
namespace {

// Each warp loads every second float and stores it far apart.
Verdict verdict_under(const std::string& goal, const Edits& edits) {
  const Exercise exercise = parse_exercise("// GPU: t4\n// Goal: " + goal + R"(
float in[256], out[128 * 8], cheap[32];
kernel k<<<1, 128>>> {
  int t = threadIdx.x;
  out[t * 8] = in[t * 2];
})",
                                           "goal.pattern");
  return check_answer(exercise, edited(exercise.code, edits), "answer.pattern");
}

TEST(Goals, AMeanCannotBeDilutedWithCheapLoads) {
  const Edits padded = {{"in[t * 2];", "in[t * 2]; for (int k = 0; k < 9; k++) out[t * 8] += 0 * cheap[0];"}};
  const Edits extra_kernel = {{"kernel k", "kernel pad<<<64, 32>>> { float v = cheap[0]; }\nkernel k"}};
  const Edits split_up = {{"1, 128", "32, 4"}, {"= threadIdx.x", "= blockIdx.x * 4 + threadIdx.x"}};
  EXPECT_THAT(verdict_under("sectors <= 4", extra_kernel),
              FailsWith("68 loads from global memory, where the starting code has 4"));
  EXPECT_THAT(verdict_under("sectors <= 4", split_up), FailsWith("where the starting code has"));
  EXPECT_THAT(verdict_under("l1_hit >= 60%", padded), FailsWith("where the starting code has"));
  EXPECT_THAT(verdict_under("overfetch <= 1.5",
                            {{"kernel k", "kernel pad<<<64, 32>>> { float v = cheap[threadIdx.x]; }\nkernel k"}}),
              FailsWith("where the starting code has"));
  EXPECT_THAT(verdict_under("bandwidth >= 2",
                            {{"kernel k", "kernel pad<<<256, 256>>> { float v = in[threadIdx.x]; }\nkernel k"}}),
              FailsWith("moves more data than the starting code"));
}

TEST(Goals, AFewMoreAccessesThatWasteNothingAreForgiven) {
  const Exercise exercise = parse_exercise(R"(// Goal: sectors <= 4
float in[128], out[128];
kernel k<<<4, 32>>> { int i = threadIdx.x * 4 + blockIdx.x; out[i] = in[i]; })",
                                           "goal.pattern");
  const std::string coalesced =
      edited(exercise.code, {{"threadIdx.x * 4 + blockIdx.x", "blockIdx.x * 32 + threadIdx.x"}});
  EXPECT_THAT(check_answer(exercise, edited(coalesced, {{"= in[i]", "= i < 32 ? (in[i] + in[i]) / 2 : in[i]"}}), "a"),
              Passes());
  EXPECT_THAT(check_answer(exercise, edited(coalesced, {{"= in[i]", "= (in[i] + in[i]) / 2"}}), "a"),
              FailsWith("where the starting code has"));
}

TEST(Goals, WiderAccessesThatWasteNothingMeetThem) {
  const Exercise exercise = parse_exercise(R"(// Goal: sectors <= 4 and store_sectors <= 4
float in[256], out[256];
kernel k<<<8, 32>>> { int i = threadIdx.x * 8 + blockIdx.x; out[i] = in[i]; })",
                                           "goal.pattern");
  const std::string wide = edited(exercise.code, {{"8, 32", "2, 32"},
                                                  {"threadIdx.x * 8 + blockIdx.x", "blockIdx.x * 32 + threadIdx.x"},
                                                  {"out[i] = in[i]", "((float4*)out)[i] = ((float4*)in)[i]"}});
  const Verdict verdict = check_answer(exercise, wide, "a");
  EXPECT_THAT(verdict, Passes());
  EXPECT_THAT(verdict.reason, AllOf(HasSubstr("from 32 to 16 sectors"), HasSubstr("meet it in total")));
  EXPECT_THAT(
      check_answer(exercise, edited(wide, {{"blockIdx.x * 32 + threadIdx.x", "threadIdx.x * 2 + blockIdx.x"}}), "a"),
      FailsWith("this code has 32"));
  EXPECT_THAT(
      check_answer(exercise, edited(wide, {{"= ((float4*)in)[i]", "= 2 * ((float4*)in)[i] - ((float4*)in)[i]"}}), "a"),
      FailsWith("this code has 16"));
}

TEST(Goals, WorkCannotHideInAccessesThatAreNotCounted) {
  EXPECT_THAT(
      verdict_under("stores <= 1", {{"out[t * 8] = in[t * 2];", "atomicAdd(&out[t * 8], in[t * 2] - out[t * 8]);"}}),
      FailsWith("does not count the atomics"));
  EXPECT_THAT(verdict_under("l2_hit >= 50%",
                            {{"kernel k", "kernel warm<<<1, 128>>> { prefetch_l2(&in[threadIdx.x * 2]); }\nkernel k"}}),
              Not(Passes()));
  EXPECT_THAT(verdict_under("dram_read <= 512 B",
                            {{"kernel k", "kernel warm<<<1, 256>>> { float v = in[threadIdx.x]; }\nkernel k"}}),
              FailsWith("this code has 1.00 KiB"));
}

TEST(Goals, AreReadAsTeachersWriteThem) {
  for (const char* text : {"sectors <= 4", "Sectors<=4,0", "sectors at most 4", "At most 4 sectors", "sectors \u2264 4",
                           "at most 4 sectors for each load."}) {
    EXPECT_EQ(exercises::parse_goal(text).words(), "At most 4 sectors for each load") << text;
  }
  EXPECT_EQ(exercises::parse_goal("L1 hit rate > 25 %").words(), "More than 25% of the loaded sectors found in L1");
  EXPECT_EQ(exercises::parse_goal("at most 2 MiB DRAM read").words(), "At most 2.00 MiB read from DRAM");
  EXPECT_EQ(exercises::parse_goal("over-fetch under 2x").words(), "Less than 2x over-fetch");
  EXPECT_FALSE(exercises::parse_goal("sectors < 4").admits(4));
  EXPECT_TRUE(exercises::parse_goal("sectors >= 4").admits(4));
}

TEST(Figures, AreThoseOfTheLessonsTables) {
  const std::string text = R"(// Predict: sectors
float in[4096], out[1024];
kernel k<<<4, 256>>> {
  __shared__ float s[512];
  int t = blockIdx.x * 256 + threadIdx.x;
  s[threadIdx.x * 2] = in[t * 3] + in[t * 3 + 1];
  out[t] = s[threadIdx.x * 2] + __ldcg(&in[t]);
}
)";
  const Exercise exercise = parse_exercise(text, "figures.pattern");
  const Lesson lesson = {.name = "figures", .pattern = text};
  const LessonOptions options;
  LessonRuns runs(lesson, options);
  for (const char* name :
       {"requests", "sectors", "store_sectors", "overfetch", "passes", "l1_hit", "l1_fill", "l2_read", "l2_hit",
        "l2_held", "l2_rate", "dram_read", "bandwidth", "latency", "cycles_each", "time"}) {
    const exercises::Measure& measure = exercises::measure_named(name);
    const double scale = measure.unit == exercises::Unit::Time ? 1e9 : 1;
    EXPECT_DOUBLE_EQ(measure.of(exercise.baseline->totals).value_or(-1) * scale,
                     lesson_column(name).value(runs.of("k", exercise.config).readings).value_or(-2))
        << name;
  }
}

}  // namespace
}  // namespace warpline::test
