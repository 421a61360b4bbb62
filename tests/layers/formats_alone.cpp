#include <gtest/gtest.h>

#include "sim/input/open_request.h"

namespace warpline {
namespace {

TEST(Formats, RunACompressedTraceAsItsPlainText) {
  const auto total_of = [](const std::string& file) {
    const RunRequest request = {.input = WARPLINE_SOURCE_DIR "/tests/trace/samples/" + file,
                                .config = load_config("h100")};
    return run_request(request, open_request(request)).kernels.at(0).total;
  };
  EXPECT_GT(total_of("threads.csv").requests(), 0U);
  EXPECT_EQ(total_of("threads.csv.zst"), total_of("threads.csv"));
}

}  // namespace
}  // namespace warpline
