#include "sim/run/packed_rows.h"

#include <gmock/gmock.h>

#include "sim/analysis/analysis_report.h"
#include "sim/html_report/html_report.h"
#include "sim/overview/overview_report.h"
#include "sim/report/json_report.h"
#include "tests/support/simulation.h"

namespace warpline::test {
namespace {

// One kernel is launched on different arrays, so its rows are alike in some launches and not in others.
constexpr const char* kSwappedArrays = R"(
float x[65536], y[65536], z[65536];
__global__ void spread(float* in, float* out) {
  __shared__ float tile[512];
  int t = blockIdx.x * 256 + threadIdx.x;
  tile[threadIdx.x * 2] = in[t * 2];
  out[t * 2] = tile[threadIdx.x * 2];
}
spread<<<16, 256>>>(x, y);
spread<<<16, 256>>>(y, z);
spread<<<8, 256>>>(z, x);
spread<<<16, 256>>>(x, y);
kernel last<<<16, 256>>> { z[threadIdx.x] = y[blockIdx.x * 512 + threadIdx.x * 2]; })";

RunResult run_swapped(const RunOptions& options) {
  return run_pattern(kSwappedArrays, changed(load_config("mi300x"), "sm.count=8"), {}, options);
}

std::string every_report(bool is_packed) {
  RunOptions options = {.follows_flows = true};
  const Analyzer analyzer(changed(load_config("mi300x"), "sm.count=8"), {true, true, false}, options);
  if (is_packed) pack_rows(options);
  const RunResult result = run_swapped(options);
  EXPECT_EQ(result.kernels.at(0).sites.empty(), is_packed);
  const Overview overview = overview_of(result);
  std::string text = brief_html(result, overview, "swapped.pattern");
  const TextSink append = [&](std::string_view piece) { text += piece; };
  for (const bool shows_all : {false, true}) {
    write_program_text(result, overview, {.shows_all = shows_all}, analysis_text(analyzer, result, 10), append);
  }
  write_run_json(result, with_overview(analysis_json(analyzer, result), overview, result), append);
  write_run_csv(result, with_overview(analysis_csv(analyzer, result), overview, result), append);
  return text;
}

TEST(PackedRows, ChangeNoReport) {
  const std::string plain = every_report(false);
  EXPECT_THAT(plain, testing::HasSubstr("in[t * 2]"));
  EXPECT_TRUE(every_report(true) == plain);
}

TEST(JsonByLaunch, IsTheTextOfTheWholeDocument) {
  const RunResult result = run_swapped({});
  std::string text;
  write_run_json(result, {}, [&](std::string_view piece) { text += piece; });
  EXPECT_TRUE(text == json_text(run_json(result)));
}

}  // namespace
}  // namespace warpline::test
