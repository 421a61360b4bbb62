#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <iostream>

#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/explain/rewrite.h"
#include "sim/html_report/html_report.h"
#include "sim/pattern/pattern.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

constexpr const char* kKernelName = "k<float></h2><img src=x> & \"more\"";

constexpr const char* kPattern = R"(float in[1048576]; float out[1048576];
kernel k<<<16, 256>>> {
  __shared__ float tile[1024];
  int t = blockIdx.x * 256 + threadIdx.x;
  tile[threadIdx.x * 4] = in[t * 2];
  __syncthreads();
  out[hash(t) % 1048576] = tile[threadIdx.x];
})";

std::string report_page(const Workspace& work) {
  const std::filesystem::path input = work.write("k.pattern", kPattern);
  const auto source = open_pattern(kPattern, input.string());
  std::vector<Event> events;
  while (std::optional<Event> event = source->next()) {
    if (KernelPtr* kernel = std::get_if<KernelPtr>(&*event)) {
      auto renamed = std::make_shared<RewrittenKernel>(*kernel);
      renamed->change_launch().name = kKernelName;
      *kernel = renamed;
    }
    events.push_back(*event);
  }
  MemorySource replay(events);
  const Config config = load_config("h100");
  RunOptions options;
  Recorder recorder(config, options);
  return run_html(simulate(replay, config, options), recorder, input);
}

struct Screen {
  const char* name;
  int width;
  bool is_dark;
  double smallest_label;  // in pixels
};

class Browser : public testing::TestWithParam<Screen> {};

TEST_P(Browser, TheReportWorksOfflineAndIsLegible) {
  const Workspace work;
  if (work.shell("command -v chromium").status != 0) {
    std::cout << "Needs Chromium: install the package chromium.\n";
    GTEST_SKIP();
  }
  std::string page = report_page(work);
  page.insert(page.find("<title>"), "<script>errors = []; onerror = (message) => errors.push(message);</script>");
  page.insert(page.find("</body>"), "<script>" + read_text_file(source_path("tests/browser/inspect.js")) + "</script>");
  const Screen& screen = GetParam();
  const Outcome outcome = work.shell(
      fmt::format("chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                  "--disable-component-update --disable-sync --user-data-dir=profile {} --window-size={},1000 "
                  "--blink-settings=preferredColorScheme={} --dump-dom 'file://{}'",
                  geteuid() == 0 ? "--no-sandbox" : "", screen.width, screen.is_dark ? 0 : 1,
                  work.write("report.html", page).string()));
  const std::size_t start = outcome.out.find("<pre>{");
  ASSERT_NE(start, std::string::npos) << "the inspection did not finish\n" << outcome.err;
  const Json found = Json::parse(outcome.out.substr(start + 5, outcome.out.find("</pre>") - start - 5));

  EXPECT_EQ(found["errors"], Json::array());
  EXPECT_EQ(found["loaded"], 0);
  EXPECT_EQ(found["headings"], Json::array({kKernelName}));
  EXPECT_EQ(found["injected"], 0);
  using testing::StartsWith;
  EXPECT_THAT(found["steps"].get<std::vector<std::string>>(),
              testing::ElementsAre(StartsWith("Sample 1 of 8"), StartsWith("Sample 2 "), StartsWith("Sample 1 "),
                                   StartsWith("Sample 8 ")));
  EXPECT_EQ(found["link_opens"], true);
  // The memory chart, four lane pictures, two journeys and three charts.
  EXPECT_EQ(found["pictures"], 10);
  EXPECT_EQ(found["clipped"], Json::array());
  EXPECT_EQ(found["scrolls_sideways"], false);
  EXPECT_EQ(found["is_dark"], screen.is_dark);
  EXPECT_GE(found["least_contrast"].get<double>(), 4.5);
  EXPECT_GE(found["smallest_label"].get<double>(), screen.smallest_label);
}

INSTANTIATE_TEST_SUITE_P(Screens, Browser,
                         testing::Values(Screen{"Laptop", 1024, false, 10}, Screen{"DarkProjector", 1920, true, 16}),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace warpline::test
