#include "sim/pattern/expression.h"

#include <gmock/gmock.h>

#include "tests/pattern/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Streams run_expression(std::string_view text, const ExpressionOptions& options = {}) {
  return streams_of(*open_expression(text, options));
}

TEST(Expression, IsOneLoadInEachWarp) {
  const Streams run = run_expression("a[threadIdx.x * 2]", {.type = "double", .block = {64}});
  EXPECT_THAT(run.texts(), ElementsAre("a[threadIdx.x * 2]", "a[threadIdx.x * 2]"));
  EXPECT_EQ(run.accesses[0].offsets, for_threads([](int t) { return 16 * t; }));
  EXPECT_EQ(run.arrays.at(0).size, 127 * 8);
}

TEST(Expression, MayStoreAndUseConstantsAndAThreadNumber) {
  const Streams run =
      run_expression("out[i * PITCH] = in[tid].y", {.type = "float2", .block = {2}, .pattern = {{{"PITCH", "5"}}}});
  EXPECT_THAT(run.accesses.at(0).offsets, ElementsAre(4, 12));
  EXPECT_THAT(run.accesses.at(1).offsets, ElementsAre(0, 40));
}

TEST(Expression, MayBeInSharedMemory) {
  EXPECT_EQ(run_expression("s[threadIdx.x]", {.shared = true}).accesses.at(0).site.space, Space::Shared);
  EXPECT_THAT(run_expression("__shared__ float s[2][33]; s[threadIdx.x][0]", {.block = {2}}).accesses.at(0).offsets,
              ElementsAre(0, 132));
}

TEST(Expression, SaysThatAPlainDeclarationIsEachThreadsOwn) {
  EXPECT_THAT(run_expression("float a[4096]; a[i * 2]").launches.at(0).notes,
              testing::Contains(HasSubstr("each thread has its own 'a'")));
  EXPECT_THAT(run_expression("__device__ float a[4096]; a[i * 2]").launches.at(0).notes, testing::IsEmpty());
}

TEST(Expression, RemediesWork) {
  for (const char* text : {"a[threadIdx.y][threadIdx.x]", "a[b[i]]"}) {
    const std::string error = error_of([&] { run_expression(text); });
    const std::size_t first = error.find("as in `") + 7;
    EXPECT_EQ(run_expression(error.substr(first, error.find('`', first) - first)).accesses.back().site.text, text)
        << error;
  }
}

TEST(Expression, ErrorsPointIntoIt) {
  const auto error = [](const char* text, const char* type = "float") {
    return error_of([&] { run_expression(text, {.type = type}); });
  };
  EXPECT_THAT(error("a[threadIdx.x * N]"), StartsWith("expression:1:17: unknown name 'N'"));
  EXPECT_THAT(error("a[threadIdx.x * N]"), HasSubstr("-D N="));
  EXPECT_THAT(error("a[threadIdx.x"), StartsWith("expression:1:14: expected ']'"));
  EXPECT_THAT(error("threadIdx.x"), HasSubstr("makes no access"));
  EXPECT_THAT(error("a[0]", "flot"), HasSubstr("did you mean float?"));
}

}  // namespace
}  // namespace warpline::test
