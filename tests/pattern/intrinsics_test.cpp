#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/pattern/lowering/integer_functions.h"
#include "tests/pattern/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

TEST(IntegerFunctions, GiveTheTypesAndValuesThatAGpuGave) {
  const std::string inputs = read_text_file(source_path("tests/pattern/intrinsics/inputs.h"));
  const std::string measured = read_text_file(source_path("tests/pattern/intrinsics/h100.txt"));
  const std::vector<std::string_view> rows = split(trim(measured), '\n');
  for (const std::string_view row : std::span(rows).subspan(1)) {
    const std::vector<std::string_view> cells = split(row, ';');
    const auto values = [&](std::string_view form) {
      return values_of(fmt::format(fmt::runtime(form), cells[0]), "DECLARE_INPUTS(t)", inputs);
    };
    const std::vector<std::int64_t> low = values("(unsigned){}");
    const std::vector<std::int64_t> high = values("(long long){} >> 32");
    std::string ours = fmt::format("{};{};{}", cells[0], values("sizeof({})")[0], values("0 * {} - 1 < 0")[0]);
    for (std::size_t t = 0; t < 32; ++t) ours += fmt::format(";{}", high[t] << 32 | low[t]);
    EXPECT_EQ(ours, row);
  }
  for (const pattern::IntegerFunction& function : pattern::integer_functions()) {
    if (function.name != "hash") {
      EXPECT_THAT(measured, testing::HasSubstr(fmt::format("\n{}(", function.name)));
    }
  }
}

}  // namespace
}  // namespace warpline::test
