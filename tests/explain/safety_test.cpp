// Advice that would change a kernel's result, or that cannot be followed, must not be given.
#include <gmock/gmock.h>

#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/explain/fixes/loop_form.h"
#include "tests/explain/advised.h"

namespace warpline::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

LoopForm form_of(std::string_view spaced) {
  const std::vector<std::string_view> parts = split(spaced, ' ');
  return form_of_loop(std::vector<std::string>(parts.begin(), parts.end()));
}

TEST(LoopForm, TellsSumsFromRecurrences) {
  const std::pair<const char*, LoopForm> bodies[] = {
      {"b [ i ] = a [ i ] ;", LoopForm::Free},
      {"{ float v = a [ i ] ; v = v * v ; b [ i ] = v ; }", LoopForm::Free},
      {"{ v = a [ i ] ; b [ i ] = v * v ; }", LoopForm::Free},
      {"b [ i ] = 1 ; s = s * 2 ;", LoopForm::Free},
      {"s + = a [ i ] ;", LoopForm::Sums},
      {"s = s + a [ i ] ;", LoopForm::Sums},
      {"s = fmaf ( a [ i ] , b [ i ] , s ) ;", LoopForm::Sums},
      {"if ( a [ i ] ) + + count ;", LoopForm::Sums},
      {"m = fmaxf ( m , a [ i ] ) ;", LoopForm::Reduces},
      {"if ( a [ i ] > m ) m = a [ i ] ;", LoopForm::Reduces},
      {"{ s + = a [ i ] ; b [ i ] = s ; }", LoopForm::Carries},
      {"if ( a [ i ] > m ) { m = a [ i ] ; place = i ; }", LoopForm::Carries},
      {"{ if ( a [ i ] < 0 ) break ; s + = a [ i ] ; }", LoopForm::Carries},
      {"{ if ( a [ i ] ) last = i ; if ( b [ i ] ) last = i + 1 ; }", LoopForm::Carries},
      {"{ if ( a [ i ] ) last = i ; b [ i ] = last ; }", LoopForm::Carries},
      {"h = h * 31 + a [ i ] ;", LoopForm::Carries},
      {"{ b [ i ] = a [ i ] - last ; last = a [ i ] ; }", LoopForm::Carries}};
  for (const auto& [body, form] : bodies)
    EXPECT_EQ(form_of(std::string("for ( int i = 0 ; i < n ; i + + ) ") + body), form) << body;
  EXPECT_EQ(form_of("while ( a [ i ] > 0 ) { s + = a [ i ] ; i + + ; }"), LoopForm::Carries);
  EXPECT_EQ(form_of("for ( j = p [ r ] ; j < p [ r + 1 ] ; j + + ) s + = a [ j ] ;"), LoopForm::Sums);
}

TEST(Safety, TheTurnsOfARecurrenceAreNotShared) {
  for (const char* body :
       {"float s = 0;\nfor (int j = 0; j < 32; j++) {\n s += in[t * 32 + j];\n out[t * 32 + j] = s;\n}\n",
        "float s = 0;\nfor (int j = 0; j < 64; j++)\n s = s * 0.5f + in[j * 256 + t];\nout[t] = s;\n",
        "for (int j = 1; j < 64; j++) out[j * 256 + t] = out[(j - 1) * 256 + t] + 1;"}) {
    const std::vector<std::string> kinds = kinds_in(advice_for_file(kernel_of(body, "1, 256"), "sm.count=4"));
    EXPECT_THAT(kinds, Not(Contains("remap"))) << body;
    EXPECT_THAT(kinds, Not(Contains(testing::StartsWith("more_blocks")))) << body;
  }
}

TEST(Safety, OnlyAPlainSumIsJoinedWithAtomics) {
  const auto kinds_for = [](const char* update, const char* result) {
    return kinds_in(advice_for_file(
        kernel_of(fmt::format("float s = 0;\nfor (int j = 0; j < 256; j++)\n{};\nout[t] = {};\n", update, result),
                  "1, 256"),
        "sm.count=4"));
  };
  EXPECT_THAT(kinds_for("s += in[j * 256 + t]", "s"), Contains("more_blocks"));
  EXPECT_THAT(kinds_for("s += in[j * 256 + t]", "sqrtf(s)"), Contains("more_blocks bound"));
  EXPECT_THAT(kinds_for("s = fmaxf(s, in[j * 256 + t])", "s"), Contains("more_blocks bound"));
}

TEST(Safety, ASumThatOtherThreadsReadStaysInMemory) {
  const Advice advice =
      advice_for(kernel_of("for (int k = 0; k < 16; k++) { out[t] += out[t ^ 1] * in[k]; __syncthreads(); }"));
  EXPECT_THAT(kinds_in(advice), Not(Contains("keep_in_register")));
}

std::string first_fix_for(const std::string& pattern) {
  const Advice advice =
      advice_for_file(pattern, "sm.count=4 l2.banks=8 l2.set_index=hash l2.bank_index=hash dram.channels=8");
  return advice.fixes.empty()
             ? ""
             : advice.fixes.front().title + advice.fixes.front().how + join(advice.fixes.front().sketch, "\n");
}

TEST(Safety, AThreadKeepsItsNumberIfTheCodeUsesIt) {
  EXPECT_THAT(first_fix_for(kernel_of("out[t] = in[t] * threadIdx.x;", "1024, 8")),
              HasSubstr("Put 32 of today's blocks"));
  EXPECT_THAT(first_fix_for(kernel_of("out[t] = in[t];", "1024, 8")), HasSubstr("Use blocks of 256"));
}

TEST(Safety, ASketchShowsASumOnlyWhereTheKernelMakesOne) {
  const auto tree = [](const char* update) {
    return first_fix_for(kernel_of(
        fmt::format("__shared__ float s[256]; s[x] = in[t]; __syncthreads();\nfor (int d = 1; d < 256; d *= 2) {{\n"
                    "if (x % (2 * d) == 0) {};\n__syncthreads(); }}\nif (x == 0) out[blockIdx.x] = s[0];",
                    update)));
  };
  EXPECT_THAT(tree("s[x] += s[x + d]"), HasSubstr("s[t] += s[t + half]"));
  EXPECT_THAT(tree("s[x] = s[x] + s[x + d]"), HasSubstr("s[t] += s[t + half]"));
  EXPECT_THAT(tree("s[x] = fmaxf(s[x], s[x + d])"), HasSubstr("s[t] = join(s[t], s[t + half])"));

  const auto bins = [](const char* atomic) {
    return first_fix_for("int best[64];" + kernel_of(fmt::format("{}(&best[hash(t) % 64], t);", atomic), "8, 1024"));
  };
  EXPECT_THAT(bins("atomicMax"), HasSubstr("atomicMax(&best[b], own[b])"));
  EXPECT_THAT(bins("atomicExch"), Not(HasSubstr("own bins")));
}

TEST(Safety, ATileKeepsTheKernelsOwnIndices) {
  const std::string rotation = first_fix_for(
      kernel_of("int v = blockIdx.y * 8 + y; out[t * 256 + 255 - v] = in[v * 256 + t];", "dim3(8, 32), dim3(32, 8)"));
  EXPECT_THAT(rotation, HasSubstr("out[...] = tile[i][threadIdx.x];  // x = x0 + i, y = y0 + threadIdx.x"));
  EXPECT_THAT(rotation, Not(HasSubstr("batch")));
  const std::string batch = first_fix_for(
      kernel_of("int v = blockIdx.y, n = blockIdx.z; out[(n * 256 + t) * 96 + v] = in[(n * 96 + v) * 256 + t];",
                "dim3(1, 96, 4), 256"));
  EXPECT_THAT(batch, HasSubstr("runs to 1,024"));
  EXPECT_THAT(batch, HasSubstr("For a batch of matrices"));
}

TEST(Safety, ANewBlockShapeNamesAConstantThatStandsForTheOldOne) {
  const auto advice = [](const char* size) {
    return first_fix_for(
        fmt::format("float in[8192], out[8192];\nkernel k<<<1024, 8>>> {{\n int t = blockIdx.x * {} + threadIdx.x;\n "
                    "out[t] = in[t];\n}}",
                    size));
  };
  EXPECT_THAT(advice("8"), HasSubstr("write blockDim in its place"));
  EXPECT_THAT(advice("blockDim.x"), HasSubstr("stays as it is"));
}

TEST(Safety, RowsWithNoTotalGetNoShuffles) {
  const std::string fix =
      first_fix_for("int starts[257] = i * 400 + hash(i) % 100;" +
                    kernel_of("for (int j = starts[t]; j < starts[t + 1]; j++)\n out[j] = in[j] * 2;\n", "1, 256"));
  EXPECT_THAT(fix, HasSubstr("Give each row"));
  EXPECT_THAT(fix, Not(HasSubstr("__shfl")));
}

TEST(Safety, AWiderAccessWarnsOfTheElementsLeftOver) {
  const Advice advice = advice_for_file(
      kernel_of("int h = 1;\nfor (int j = 0; j < 254; j++)\n h = h * 31 + in[t * 256 + j];\nout[t] = h;", "4, 256"),
      "sm.count=4");
  const auto wider = std::ranges::find(advice.fixes, "widen", &Fix::kind);
  ASSERT_NE(wider, advice.fixes.end());
  EXPECT_THAT(wider->needs, HasSubstr("last elements"));
}

TEST(Safety, SaysWhyARecurrenceGetsNoMoreThreads) {
  const Advice advice = advice_for_file(kernel_of(
      "float s = 0;\nfor (int j = 0; j < 512; j++)\n s = s * 0.5f + in[j * 256 + t];\nout[t] = s;\n", "1, 256"));
  EXPECT_THAT(advice.notes, Contains(HasSubstr("its turns depend on each other")));
}

TEST(Safety, AGridStrideLoopKeepsTheOldIndices) {
  EXPECT_THAT(
      first_fix_for(kernel_of("for (int j = 0; j < 16; j++) out[t * 16 + j] = in[t * 16 + 15 - j];", "16, 256")),
      HasSubstr("int turn = i % 16;"));
}

TEST(Safety, TilesFollowTheProductThatIsThere) {
  const auto product = [](const char* end, const char* update) {
    return first_fix_for(
        "float b[4096];" +
        kernel_of(
            fmt::format(
                "int v = blockIdx.y * 16 + y; float s = 0;\nfor (int k = 0; k < {}; k++)\n{};\nout[v * 64 + t] = s;",
                end, update),
            "dim3(4, 4), dim3(16, 16)"));
  };
  EXPECT_THAT(product("64", "s += in[v * 64 + k] * b[k * 64 + t]"), HasSubstr("sum += left[y][k] * right[k][x]"));
  EXPECT_THAT(product("64", "s += in[v * 64 + k] * b[t * 64 + k]"), HasSubstr("sum += left[y][k] * right[x][k]"));
  EXPECT_THAT(product("64", "s = fminf(s, in[v * 64 + k] + b[k * 64 + t])"), HasSubstr("as now, with left[y][k]"));
  EXPECT_THAT(product("v + 1", "s += in[v * 64 + k] * b[k * 64 + t]"), Not(HasSubstr("shared tiles")));
}

TEST(Safety, AGatherThatIsRegularByChanceDoesNotHideTheRows) {
  EXPECT_THAT(first_fix_for("int columns[65536] = (i / 128 + i % 128 * 40) % 8192; float vector[8192];" +
                            kernel_of("float s = 0;\nfor (int j = t * 128; j < t * 128 + 128; j++)\ns += in[j] * "
                                      "vector[columns[j]];\nout[t] = s;",
                                      "2, 128")),
              HasSubstr("a warp in place of a thread"));
}

std::string rows_read_as_quads(const char* declaration, const char* element) {
  return kernel_of(
      fmt::format("\nconst int W = 32;\n__shared__ float {0};\nfloat sum = 0;\nfor (int j = 0; j < 32; j += 4) {{\n"
                  "float4 q = *(float4*)&{1};\nsum += q.x + q.y + q.z + q.w; }}\nout[t] = sum;",
                  declaration, element),
      "32, 128");
}

TEST(Safety, PaddingCountsInTheDeclaredTypeAndKeepsWideLoadsAligned) {
  const Advice rows = advice_for_file(rows_read_as_quads("tile[128][W]", "tile[x][j]"));
  ASSERT_FALSE(rows.fixes.empty());
  EXPECT_THAT(rows.fixes.front().how, HasSubstr("k.pattern:4, declare tile[128][W + 4] in place of tile[128][W]"));

  const Advice flat = advice_for_file(rows_read_as_quads("tile[128 * W]", "tile[x * W + j]"));
  ASSERT_FALSE(flat.fixes.empty());
  EXPECT_THAT(flat.fixes.front().how, HasSubstr("by i + i / 32 * 4, and at "));
  EXPECT_THAT(flat.fixes.front().how, HasSubstr("512 floats (2,048 bytes) longer"));
}

TEST(Safety, WithNoSourcePaddingIsGivenInBytes) {
  const Advice advice = advice_for(rows_read_as_quads("tile[128][W]", "tile[x][j]"));
  ASSERT_FALSE(advice.fixes.empty());
  EXPECT_THAT(advice.fixes.front().how, HasSubstr("Leave 16 bytes unused after each 128 bytes"));
}

TEST(Broadcast, IsNotWaste) {
  const Explanation explanation = explain_expression("a[0]");
  EXPECT_EQ(wasted_bytes(costliest(explanation).result.counters), 0U);
  EXPECT_THAT(explanation_text(explanation), Not(HasSubstr("over-fetch")));
}

}  // namespace
}  // namespace warpline::test
