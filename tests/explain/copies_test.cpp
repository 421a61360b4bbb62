#include <gmock/gmock.h>

#include "sim/explain/box_picture.h"
#include "sim/explain/explanation_report.h"
#include "sim/html_report/slide.h"
#include "tests/explain/explained.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Boxes, AreDrawnOverTheirTensorWithWhatLiesOutside) {
  const TensorShape shape{2, 4, {8, 3}, {0, 32}, {4, 2}};
  std::vector<BoxRow> rows;
  list_rows(shape, 0, {{6, -1}}, rows);
  EXPECT_THAT(box_picture(shape, rows),
              ElementsAre("      -1       oooo", "       0 ......##oo", "       1 ........", "       2 ........",
                          HasSubstr("o its part outside"), HasSubstr("dimension 0 across, 1 down")));
}

TEST(Boxes, AKernelOfCopiesAloneIsExplainedInEveryForm) {
  const Explanation explanation = explain_pattern(
      "float a[64][36]; kernel k<<<2, 1>>> { __shared__ float tile[8][32]; tensor_load(tile, a, blockIdx.x * 8, 0); }");
  constexpr std::string_view kCause = "rows start inside sectors";
  ASSERT_EQ(explanation.kernels.size(), 1);
  EXPECT_THAT(explanation.kernels[0].copies.at(0).sentence, testing::AllOf(HasSubstr("(1.12x)"), HasSubstr(kCause)));
  EXPECT_THAT(explanation_text(explanation, {}), HasSubstr("################################...."));
  EXPECT_THAT(explanation_json(explanation, {}), HasSubstr(kCause));
  EXPECT_THAT(explanation_svg(explanation), HasSubstr("################################...."));
}

TEST(Boxes, TakeAsLongAsTheirDataEvenIfTheirLastRowsLieOutside) {
  const auto cycles = [](const std::string& row) {
    const std::string pattern =
        "float a[64][64]; kernel k<<<1, 1>>> { __shared__ float tile[32][32]; tensor_load(tile, a, " + row + ", 0); }";
    return explain_pattern(pattern).kernels.at(0).copies.at(0).sample.cycles;
  };
  EXPECT_NEAR(cycles("60") / cycles("0"), 1, 0.25);
}

}  // namespace
}  // namespace warpline::test
