#include <map>

#include "sim/lessons/lesson.h"
#include "tests/exercises/checking.h"

namespace warpline::test {
namespace {

// Each is worked out as its exercise's explanation says. The second is a likely mistake.
const std::map<std::string, std::pair<std::string, std::string>> kPredictions = {
    {"stride_predict", {"16", "4"}},
    {"offset_predict", {"9", "8"}},
    {"structures_predict", {"6", "8"}},
    {"banks_predict", {"4", "12"}},
    {"transpose_predict", {"16", "32"}},
    {"tiling_predict", {"2048", "1024"}},
    {"l2_size_predict", {"1 MiB", "4 MiB"}},
    {"shared_or_l1_predict", {"75%", "50%"}},
    {"placement_predict", {"96 KiB", "16 KiB"}},
    {"chunks_predict", {"8", "2"}},
    {"overfetch_predict", {"4", "8"}},
    {"latency_predict", {"122", "400"}},
    {"broadcast_predict", {"1", "4"}},
    {"persisting_predict", {"4.25 MiB", "4.5 MiB"}},
    {"fetch_size_predict", {"1 MiB", "256 KiB"}},
};

struct Solution {
  Edits right;
  std::vector<std::pair<Edits, std::string>> slips;  // further edits, and words of the reason
  std::vector<Edits> others;                         // further edits that pass too
};

const std::map<std::string, Solution> kSolutions = {
    {"stride_change",
     {{{"threadIdx.x * 32 + blockIdx.x", "blockIdx.x * blockDim.x + threadIdx.x"}},
      {{{{"blockDim.x", "32"}}, "out[1248] is never written"},
       {{{"2 * ", ""}}, "out[0] does not get"},
       {{{"out[i] = 2 * in[i];",
          "__shared__ float s[256]; int t = threadIdx.x, j = t % 32 * 8 + t / 32; "
          "s[t] = in[i]; __syncthreads(); out[i - t + j] = 2 * s[j];"}},
        "for each store"}}}},
    {"offset_change",
     {{{"t + 1", "t"}, {"i < N", "i > 0"}},
      {{{{"i > 0", "i < N"}}, "changes out[0]"}},
      {{{"if (i > 0) out[i] = in[i] / 2", "out[i] = i > 0 ? in[i] / 2 : out[i]"}}}}},
    {"structures_change",
     {{{"particles[t].speed", "speeds[t]"}, {"particles[t].mass", "masses[t]"}},
      {{{{"speeds[t]", "xs[t]"}}, "depends on particles[0].x"},
       {{{"float speed = speeds[t]", "float4 p = ((float4*)particles)[t]; float speed = p.z"}, {"masses[t]", "p.w"}},
        "where the starting code has"}}}},
    {"banks_change",
     {{{"[32][32]", "[32][33]"}},
      {{{{"[33]", "[34]"}}, "this code has 2"},
       {{{"[33]", "[32]"}, {"tile[row][lane]", "tile[lane][row]"}, {"[lane][column]", "[column][lane]"}},
        "for each store to shared"},
       {{{"__syncthreads();", ""}}, "with no barrier"}}}},
    {"transpose_change",
     {{{"  int x", "__shared__ float tile[32][33]; int x"},
       {"out[x + lane][y + row] = in[y + row][x + lane];",
        "tile[row][lane] = in[y + row][x + lane];\n__syncthreads();\n"
        "for (int row = threadIdx.y; row < 32; row += 8) out[x + row][y + lane] = tile[lane][row];"}},
      {{{{"[33]", "[32]"}}, "at most 1 pass"},
       {{{"__syncthreads();", ""}}, "with no barrier"},
       {{{"= tile[lane][row]", "= tile[row][lane]"}}, "out[0][1] should come from in[1][0]"}}}},
    {"tiling_change",
     {{{"for (int k = 0; k < N; k++) sum += a[y][k] * b[k][x];",
        "__shared__ float p[16][16], q[16][16];\nfor (int from = 0; from < N; from += 16) {\n"
        "p[ty][tx] = a[y][from + tx]; q[ty][tx] = b[from + ty][x]; __syncthreads();\n"
        "for (int k = 0; k < 16; k++) sum += p[ty][k] * q[k][tx];\n__syncthreads(); }"}},
      {{{{"__syncthreads(); }", "}"}}, "before the next trip"},
       {{{"from < N", "from < 32"}}, "should depend on b[47][0]"}}}},
    {"l2_size_change",
     {{{"  for (int k = t; k < N; k += THREADS) sum += data[k];\n  sums[t] = sum;", ""},
       {"for (int k", "float plain = 0; for (int k"},
       {"sum += value", "plain += value; sum += value"},
       {"squares[t] =", "sums[t] = plain; squares[t] ="}},
      {{{{"sums[t] = plain;", ""}}, "sums[0] is never written"}}}},
    {"shared_or_l1_change",
     {{{"float sum",
        "__shared__ float s[ENTRIES]; for (int k = threadIdx.x; k < ENTRIES; k += 256) s[k] = table[k]; "
        "__syncthreads(); float sum"},
       {"table[hash", "s[hash"}},
      {{{{"k = threadIdx.x", "k = t"}}, "nothing has written"}},
      {{{"for (int k = threadIdx.x; k < ENTRIES; k += 256) s[k] = table[k];",
         "((float4*)s)[threadIdx.x] = ((float4*)table)[threadIdx.x];"}}}}},
    {"uncached_change",
     {{{"stream[k]", "__ldcg(&stream[k])"}, {"stream[k + 4 * ENTRIES]", "__ldcg(&stream[k + 4 * ENTRIES])"}},
      {{{{"table[k % ENTRIES]", "__ldcg(&table[k % ENTRIES])"}}, "The goal is"}}}},
    {"placement_change",
     {{{"GROUPS * 4, 256", "GROUPS, 1024"}}, {{{{"GROUPS, 1024", "GROUPS, 256"}}, "never written"}}}},
    {"chunks_change",
     {{{"for (int k = 0; k < 4; k++) sum += data[chunk * 4 + k];",
        "int4 q = ((int4*)data)[chunk]; sum = q.w + q.x + q.y + q.z;"}},
      {{{{"q.w + ", ""}}, "should depend on data[3]"}}}},
    {"overfetch_change",
     {{{"data[hash(t) % WORDS]", "__ldcg(&data[hash(t) % WORDS])"}}, {{{{"hash(t)", "t"}}, "but comes from data[1]"}}}},
    {"latency_change",
     {{{"1, 32", "N / 256, 256"},
       {"for (int i = threadIdx.x; i < N; i += 32)", "int i = blockIdx.x * 256 + threadIdx.x;"}},
      {{{{"N / 256", "1"}}, "out[256] is never written"}},
      {{{"N / 256, 256", "1, 32"},
        {"out[i] = in[i];",
         "for (; i < N; i += 512) { float v[16];\n#pragma unroll\nfor (int j = 0; j < 16; j++) v[j] = in[i + 32 * "
         "j];\n#pragma unroll\nfor (int j = 0; j < 16; j++) out[i + 32 * j] = v[j]; }"}}}}},
    {"broadcast_change",
     {{{"coefficients[k]", "__ldg(&coefficients[k])"}},
      {{{{"float coefficients", "__constant__ float coefficients"}, {"__ldg(&", "("}}, "global memory"}}}},
    {"persisting_change",
     {{{"stream[at] + stream[at + ENTRIES]", "__ldcs(&stream[at]) + __ldcs(&stream[at + ENTRIES])"}},
      {{{{"weigh<<<1, 256>>>(2);", ""}}, "out[2][0].x is never written"}}}},
    {"fetch_size_change", {{{"in[t + k]", "__ldca(&in[t + k])"}}, {{{{"ldca", "ldcg"}}, "The goal is"}}}},
};

TEST(BuiltInExercises, CoverEveryLessonInItsOrder) {
  std::vector<std::string> practised;
  for (const Exercise& exercise : built_in_exercises()) {
    if (practised.empty() || practised.back() != exercise.lesson) practised.push_back(exercise.lesson);
    EXPECT_TRUE(is_exercise(exercise.source)) << exercise.name;
    EXPECT_FALSE(is_exercise(exercise.code)) << exercise.name;
    EXPECT_FALSE(exercise.task.empty() || exercise.hints.empty() || exercise.explanation.empty()) << exercise.name;
  }
  std::vector<std::string> taught;
  for (const Lesson& lesson : all_lessons()) taught.push_back(lesson.name);
  EXPECT_EQ(practised, taught);
  EXPECT_EQ(built_in_exercises().front().name, "stride_predict");
}

TEST(BuiltInExercises, PassTheRightAnswerAndFailLikelyMistakes) {
  for (const Exercise& exercise : built_in_exercises()) {
    SCOPED_TRACE(exercise.name);
    const auto verdict_of = [&](const std::string& answer) {
      return check_answer(exercise, answer, exercise.answer_file());
    };
    if (exercise.kind == Exercise::Kind::Predict) {
      EXPECT_THAT(verdict_of(kPredictions.at(exercise.name).first), Passes());
      EXPECT_THAT(verdict_of(kPredictions.at(exercise.name).second), FailsWith(" is too "));
      continue;
    }
    const Solution& solution = kSolutions.at(exercise.name);
    const std::string right = edited(exercise.code, solution.right);
    EXPECT_THAT(verdict_of(right), Passes());
    for (const Edits& edits : solution.others) EXPECT_THAT(verdict_of(edited(right, edits)), Passes());
    EXPECT_THAT(verdict_of(exercise.code), FailsWith("The goal is"));
    for (const auto& [edits, reason] : solution.slips) EXPECT_THAT(verdict_of(edited(right, edits)), FailsWith(reason));
  }
}

}  // namespace
}  // namespace warpline::test
